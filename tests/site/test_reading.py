"""What a reader does on a page, besides following its links and opening its folds."""

import pytest
from playwright.sync_api import expect

from tests.site.visiting import CHAPTERS, DEFECTS, hosted, set_folds, visit
from tools import SITE


def test_the_list_of_contents_marks_the_section_being_read(browser):
    with visit(browser, "chapters/4-plug-in-estimator.html", typeset=False) as page:
        sections = page.locator("article section:has(> h2)").all()
        # The last section may be too short to reach the top of the window.
        for section in [*sections[:-1], *reversed(sections[:-1])]:
            section.evaluate("""(section) => {
                const { top, height } = section.getBoundingClientRect();
                scrollBy({ top: top + height / 2 - innerHeight / 4 });
            }""")
            marked = page.locator("#pst-page-toc-nav .toc-h2.active > a")
            expect(marked).to_have_attribute("href", f"#{section.get_attribute('id')}")
            expect(page.locator("#pst-page-toc-nav a.active")).to_have_count(1)


@pytest.mark.parametrize("width", [390, 960])
def test_a_press_on_the_centre_of_the_copy_button_copies_code_that_scrolls(browser, width):
    with visit(browser, f"chapters/{CHAPTERS[0]}.html", width, typeset=False) as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        set_folds(page, are_open=True)
        blocks = page.locator(".cell_input .highlight")
        hidden = blocks.locator("pre").evaluate_all(
            "blocks => blocks.map((pre) => pre.scrollWidth - pre.clientWidth)"
        )
        assert max(hidden) > 0
        code = blocks.nth(hidden.index(max(hidden)))
        # A phone has no pointer to bring the button out.
        expect(code.locator(".copybtn")).to_have_css("opacity", "1" if width == 390 else "0")
        code.hover()
        code.locator(".copybtn").click()  # Playwright presses the centre, unless it is covered
        expect(code.locator(".copybtn")).to_contain_class("success")
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied.strip() == code.locator("pre").text_content().strip()


@pytest.mark.parametrize("name", [CHAPTERS[0], CHAPTERS[-1]])
def test_a_chapter_offers_its_notebook_on_the_first_screen(browser, name):
    with visit(browser, f"chapters/{name}.html", width=390, typeset=False) as page:
        button = page.get_by_text("Download this notebook")
        expect(button).to_be_in_viewport()
        with page.expect_download() as download:
            button.click()
        assert download.value.suggested_filename == f"{name}.ipynb"
        offered = SITE / "downloads" / f"{name}.ipynb"
        assert download.value.path().read_bytes() == offered.read_bytes()


def test_the_site_works_from_a_subfolder_of_a_static_host(browser):
    with hosted(SITE) as base, visit(browser, f"chapters/{CHAPTERS[0]}.html", base=base) as page:
        assert page.evaluate(DEFECTS) == []
        for link in (page.locator("link[rel=icon]"), page.locator("a.advsnr-svg").first):
            assert page.request.get(link.evaluate("link => link.href")).ok
        page.goto(f"{base}/", wait_until="commit")
        page.wait_for_url(f"{base}/chapters/index.html")


def test_mathjax_is_under_five_megabytes():
    assert sum(file.stat().st_size for file in SITE.glob("_static/mathjax/**/*")) < 5_000_000
