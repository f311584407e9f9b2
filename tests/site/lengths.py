"""How long a chapter is on a laptop, and how much of it is code in sight.

python -m tests.site.lengths _build/preview/html/chapters/1-gaussian-model.html
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.site.visiting import resize, set_folds, visit

MEASURE = """() => {
  const height = document.documentElement.scrollHeight;
  const code = [...document.querySelectorAll("article .cell_input")]
    .filter((cell) => cell.checkVisibility())
    .reduce((sum, cell) => sum + cell.getBoundingClientRect().height, 0);
  return { screens: height / innerHeight, code: code / height };
}"""


def measure(page):
    set_folds(page, are_open=False)
    resize(page, 1280, 800)
    return page.evaluate(MEASURE)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for file in (Path(argument).resolve() for argument in sys.argv[1:]):
            with visit(browser, f"chapters/{file.name}", base=file.parents[1].as_uri()) as page:
                print(file.stem, "{screens:.1f} screens, {code:.1%} code".format(**measure(page)))
