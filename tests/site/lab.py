"""A real JupyterLab on the loopback interface, set up as by `make lab`, and a notebook in it."""

import json
import os
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.site.visiting import PATIENCE
from tools import ROOT
from tools.processes import running

OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    # None of these may go to the network.
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


@contextmanager
def serving(folder, home):
    """Yields the address to open. The reader's own settings are left alone."""
    own = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = {
        **os.environ,
        **dict.fromkeys(own, str(home)),
        **dict.fromkeys(["JUPYTER_PATH", "JUPYTER_CONFIG_PATH"], str(ROOT / "tools" / "jupyter")),
    }
    command = [sys.executable, "-m", "jupyterlab", *OPTIONS, folder]
    with running(command, env=environment) as server:
        # The server writes this page just after the file that holds its address.
        deadline = time.monotonic() + PATIENCE / 1000
        while not (home / f"jpserver-{server.pid}-open.html").exists():
            assert server.poll() is None, "JupyterLab stopped"
            assert time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.1)
        info = json.loads((home / f"jpserver-{server.pid}.json").read_text(encoding="utf-8"))
        yield f"http://127.0.0.1:{info['port']}/lab?token={info['token']}"


class Lab:
    def __init__(self, page, address):
        self.page = page
        self.notebook = page.locator(
            ".jp-NotebookPanel:not([style*='opacity: 0'])"
        )  # the front tab
        page.set_default_timeout(PATIENCE)
        page.goto(address)
        page.wait_for_function("window.jupyterapp")
        page.evaluate("async () => { await jupyterapp.restored; }")

    def command(self, name, **arguments):
        self.page.evaluate(
            "async (call) => { await jupyterapp.commands.execute(...call); }", [name, arguments]
        )

    def open(self, path, kernel=True):
        """As a double click in the file browser does. A test that runs nothing needs no kernel."""
        self.command("docmanager:open", path=path, kernelPreference={"shouldStart": kernel})
        self.page.evaluate("async () => { await jupyterapp.shell.currentWidget.context.ready; }")
        expect(self.notebook.locator("h1").first).to_be_attached()

    def run_all(self, errors=0):
        self.page.wait_for_function(
            "jupyterapp.shell.currentWidget.sessionContext.session?.kernel?.status === 'idle'"
        )
        self.command("notebook:run-all-cells")
        expect(
            self.notebook.locator("[data-mime-type$='stderr']:has-text('Traceback')")
        ).to_have_count(errors)

    def close_all(self):
        self.page.evaluate("""async () => {
            for (const widget of [...jupyterapp.shell.widgets("main")]) {
                await widget.sessionContext?.ready;
                await widget.sessionContext?.shutdown();
                widget.dispose();
            }
        }""")
