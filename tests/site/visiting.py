"""Open a page of the built site, and fail on any error or outside request."""

import json
import re
from contextlib import contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from playwright.sync_api import expect

from tools import ROOT, SITE
from tools.pdf.pages import parse

PAGES = sorted(page.stem for page in ROOT.glob("chapters/*.md"))
CHAPTERS = [name for name in PAGES if name[0].isdigit()]
DEFECTS = Path(__file__).with_name("defects.js").read_text(encoding="utf-8")
ON_DISK = SITE.as_uri()
PATIENCE = 90_000  # milliseconds: a busy machine must not fail a test
expect.set_options(timeout=PATIENCE / 3)
SETTLED = """async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
}"""
HEIGHTS = """async () => {
  const heights = [];
  while (heights.length < 6) {
    await new Promise(requestAnimationFrame);
    heights.push(document.querySelector("article").offsetHeight);
  }
  return heights;
}"""
# Its first line is in the upper half of the window, or the page can scroll no further.
LANDED = """(id) => {
  const target = document.getElementById(id), box = target.getBoundingClientRect();
  const atEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
  const seen = document.elementFromPoint(box.left + box.width / 2, box.top + 8);
  return target.contains(seen) && (atEnd || box.top < innerHeight / 2);
}"""


@cache
def parsed(name):
    """A page as a file. Tests share it, so none may change it."""
    return parse(SITE / "chapters" / f"{name}.html")


@cache
def anchors_in(path):
    page = parsed(path.stem) if path.parent.name == "chapters" else parse(path)
    return {element["id"] for element in page.find_all(id=True)}


def checks_of(name):
    checks = json.loads((SITE / "claims.json").read_text(encoding="utf-8"))
    return [check for check in checks if check["chapter"] == name]


@contextmanager
def visit(browser, path, width=1280, scheme="light", base=ON_DISK, typeset=True):
    """Typesetting is most of the cost, and a test that does not depend on it can go without."""
    problems = []

    def refuse(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    size = {"width": width, "height": 850}
    with browser.new_context(viewport=size, color_scheme=scheme) as context:
        context.set_default_timeout(PATIENCE)
        context.route(re.compile(f"^(?!{re.escape(base)}/)"), refuse)
        if not typeset:
            context.route("**/tex-chtml.js*", lambda route: route.fulfill(body=""))
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
        page.on("console", lambda note: note.type == "error" and problems.append(note.text))
        page.goto(f"{base}/{path}")
        page.evaluate("async () => { await window.MathJax?.startup?.promise; }")
        assert typeset or not page.evaluate("window.MathJax?.version"), "MathJax was loaded"
        yield page
    assert not problems, problems


def set_folds(page, *, are_open):
    page.locator("article details").evaluate_all(
        "(folds, open) => folds.forEach((fold) => (fold.open = open))", are_open
    )


def resize(page, width, height=850):
    page.set_viewport_size({"width": width, "height": height})
    page.evaluate(SETTLED)


def widths_that_shake(page, widths):
    def shakes(width):
        resize(page, width)
        return len(set(page.evaluate(HEIGHTS))) > 1

    # The theme's sidebar slides in once as a window passes 960 px, which is no shaking.
    page.add_style_tag(content="* { transition: none !important }")
    return list(filter(shakes, widths))


def follow(page, link):
    """Press a link, and say whether its target is then in sight."""
    address = link.evaluate("link => link.href")
    link.click()
    page.wait_for_url(address)
    page.evaluate(SETTLED)
    return page.evaluate(LANDED, address.partition("#")[2])


@contextmanager
def hosted(site):
    """Serve the site as a subfolder of a host, and yield its address."""
    handler = partial(SimpleHTTPRequestHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{site.name}"
        finally:
            server.shutdown()
