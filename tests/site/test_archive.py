"""The archive is complete, and rebuilds the same book somewhere else, in a place like Binder.

One new environment serves both, since to install it takes most of the time.
"""

import hashlib
import json
import shutil
import sys
import time
from http.client import HTTPConnection

import pytest

from tests.site.commands import commit_everything, readers_environment, run
from tests.site.lab import OPTIONS
from tests.site.visiting import CHAPTERS
from tools import ROOT, SITE
from tools.archive import source_files, write_archive
from tools.origin import describe
from tools.processes import running

# What repo2docker puts in an image for Python 3.11 before it reads a repository's files.
BINDER = [
    "ipywidgets==8.*",
    "jupyter-offlinenotebook==0.3.2",
    "jupyter-resource-usage==1.2.0",
    "jupyterhub==5.4.0",
    "jupyterlab==4.4.9",
    "notebook==7.4.7",
]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    shutil.unpack_archive(write_archive(ROOT, SITE, tmp_path_factory.mktemp("dist")), folder)
    [top] = folder.iterdir()
    return top


def test_the_checksums_cover_the_source_the_site_and_the_notebooks(unpacked):
    lines = (unpacked / "SHA256SUMS").read_text("utf-8").splitlines()
    stated = {name: digest for digest, name in (line.split("  ") for line in lines)}
    actual = {
        path.relative_to(unpacked).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in unpacked.rglob("*")
        if path.is_file() and path.name != "SHA256SUMS"
    }
    assert stated == actual
    notebooks = {f"site/downloads/{name}.ipynb" for name in CHAPTERS}
    assert {"requirements.txt", "site/index.html", *notebooks} <= stated.keys()


@pytest.fixture(scope="module")
def on_binder(unpacked, tmp_path_factory):
    """A copy of the archive, set up as Binder would do it, and the settings of its shell."""
    copy = shutil.copytree(unpacked, tmp_path_factory.mktemp("binder") / "copy")
    run(sys.executable, "-m", "venv", ".venv", cwd=copy)
    own = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    settings = dict.fromkeys(own, str(copy.with_name("home")))
    settings["PATH"] = f"{copy}/.venv/bin:/usr/bin:/bin"
    run("pip", "install", *BINDER, cwd=copy, **settings)
    run("sh", "binder/postBuild", cwd=copy, **settings)
    return copy, settings


def ask(server, home, path):
    deadline = time.monotonic() + 300
    while True:
        assert server.poll() is None, "JupyterLab stopped"
        try:
            info = json.loads((home / f"jpserver-{server.pid}.json").read_bytes())
            connection = HTTPConnection("127.0.0.1", info["port"], timeout=120)
            connection.request("GET", path, headers={"Authorization": f"token {info['token']}"})
        except (OSError, ValueError):
            assert time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
        else:
            answer = json.load(connection.getresponse())
            connection.close()
            return answer


def test_binders_environment_has_no_conflict_and_opens_and_runs_a_chapter(on_binder):
    copy, settings = on_binder
    run("pip", "check", cwd=copy, **settings)
    home = copy.with_name("home")
    chapter = f"chapters/{CHAPTERS[0]}.md"
    environment = readers_environment(**settings)
    with running(["jupyter-lab", *OPTIONS], cwd=copy, env=environment) as server:
        viewers = ask(server, home, "/lab/api/settings/@jupyterlab/docmanager-extension:plugin")
        notebook = ask(server, home, f"/api/contents/{chapter}?type=notebook")["content"]
    assert viewers["schema"]["properties"]["defaultViewers"]["default"]["markdown"]
    assert any(c["metadata"].get("jupyter", {}).get("source_hidden") for c in notebook["cells"])
    executed = run(
        "jupytext", "--execute", "--to=ipynb", "--output=-", chapter, cwd=copy, **settings
    )
    assert '"advsnr_check"' in executed


def test_a_chapter_that_is_run_alone_from_the_archive_gives_the_same_claims(on_binder):
    copy, _ = on_binder
    chapter = "3-schmidt-example"
    run("make", "chapter", f"NAME={chapter}", cwd=copy)
    rebuilt = copy / "_build" / "preview" / "html"
    published = json.loads((SITE / "claims.json").read_bytes())
    expected = [check for check in published if check["chapter"] == chapter]
    assert json.loads((rebuilt / "claims.json").read_bytes()) == expected != []
    assert "not a git checkout" in (rebuilt / "chapters" / "provenance.html").read_text("utf-8")


def test_untracked_files_are_never_archived_and_always_noticed(tmp_path):
    (tmp_path / "README.md").touch()
    commit_everything(tmp_path)
    assert describe(tmp_path)["clean"] is True
    (tmp_path / "private.txt").touch()
    assert describe(tmp_path)["clean"] is False
    assert source_files(tmp_path) == ["README.md"]

    (tmp_path / "chapters").mkdir()
    (tmp_path / "chapters" / "8-new.md").touch()
    with pytest.raises(ValueError, match=r"git add or remove them:\nchapters/8-new\.md"):
        source_files(tmp_path)
    assert describe(tmp_path / "chapters")["commit"] is None
    with pytest.raises(ValueError, match="not a git checkout"):
        source_files(tmp_path / "chapters")
