"""Links to copy, and links that must land, in a real browser."""

import pytest
from playwright.sync_api import expect

from advsnr.book._claims import CLAIMS
from tests.site.visiting import CHAPTERS, LANDED, ON_DISK, SETTLED, checks_of, follow, visit


@pytest.mark.parametrize("width", [390, 1280])
def test_the_papers_label_leads_to_the_verdict_the_cell_and_back(browser, width):
    with visit(browser, "chapters/ledger.html", width, typeset=False) as page:
        row = page.locator(".advsnr-index > div", has_text="Figure 1")
        row.get_by_role("link", name="figure-1").click()
        page.wait_for_function(LANDED, arg="figure-1")
        assert follow(page, page.locator(".advsnr-claim:target .advsnr-evidence a").first)
        card = page.locator(".advsnr-check:has(:target)")
        expect(card).to_contain_text(CLAIMS["figure-1"].qualification)
        assert follow(page, card.get_by_role("link", name="figure-1").first)


def test_a_citation_lands_on_its_entry(browser):
    with visit(browser, "chapters/3-schmidt-example.html", typeset=False) as page:
        page.locator('article a[href="bibliography.html#schmidt2018robust"]').first.click()
        expect(page.locator("li:has(:target)")).to_contain_text("Schmidt, L., Santurkar")
        expect(page.locator("li:has(:target)")).to_be_in_viewport(ratio=0.9)


def test_a_target_is_held_as_the_page_grows_until_the_reader_moves(browser):
    url = checks_of(CHAPTERS[0])[0]["url"]
    grow = "() => document.querySelector('article h1').style.paddingTop = `${scrollY + 999}px`"
    with visit(browser, "chapters/solver.html", typeset=False) as page:
        # The fonts never finish loading, so that the hold does not lapse on a slow machine.
        page.add_init_script(
            "Object.defineProperty(document.fonts, 'ready', { value: new Promise(() => {}) })"
        )
        page.goto(f"{ON_DISK}/{url}")
        page.add_style_tag(content="* { overflow-anchor: none; }")
        expect(page.locator(":target")).to_be_in_viewport()
        page.evaluate(grow)
        expect(page.locator(":target")).to_be_in_viewport()
        page.keyboard.press("Shift")
        page.evaluate(grow)
        expect(page.locator(":target")).not_to_be_in_viewport()


@pytest.mark.parametrize("kind", ["result", "equation", "figure", "exercise"])
def test_a_link_is_copied_by_keyboard_from_a_page_on_disk_and_lands(browser, kind):
    with visit(browser, f"chapters/{CHAPTERS[0]}.html", typeset=False) as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        link = page.get_by_role("link", name=f"Copy a link to {kind}").first
        anchor = link.get_attribute("href")[1:]
        link.press("Enter")
        expect(page.locator(".advsnr-notice")).to_have_text("Link copied")
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied == f"{ON_DISK}/chapters/{CHAPTERS[0]}.html#{anchor}"
        page.goto("about:blank")
        page.goto(copied)
        page.evaluate(SETTLED)
        assert page.evaluate(LANDED, anchor)
