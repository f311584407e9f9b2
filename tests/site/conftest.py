import shutil
import signal

import pytest
from playwright.sync_api import sync_playwright

from tools import SITE

pytest.register_assert_rewrite("tests.site.playground")

# So that a run which is told to stop still ends the servers that it holds. The package's tests
# must not have this: a forked worker that inherits it can miss the signal, and never end.
signal.signal(signal.SIGTERM, signal.default_int_handler)

UNWANTED_FEATURES = [
    # Chromium draws its own address bar for each context, which takes as long as a page.
    "InitialWebUI",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
    # This list replaces Playwright's own, which has these.
    "DestroyProfileOnBrowserClose",
    "HttpsUpgrades",
    "MediaRouter",
    "OptimizationHints",
    "PaintHolding",
    "Translate",
]


@pytest.fixture(scope="session", autouse=True)
def built_site():
    assert (SITE / "claims.json").exists(), "there is no built site; run make test-site"


# Not for the whole session: Playwright's event loop would outlive the tests that need it.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the path"
    with sync_playwright() as playwright:
        options = ["--disable-gpu", f"--disable-features={','.join(UNWANTED_FEATURES)}"]
        yield playwright.chromium.launch(executable_path=chromium, args=options)
