"""Chapter 2's playground shows what the package computes, however it is worked."""

import pytest

from tests.site.playground import (
    NORMS,
    READ_OFF,
    assert_shows_the_solution,
    assert_the_keyboard_works_every_control,
    numbers,
    playground,
)
from tests.site.visiting import ON_DISK, visit

PAGE = "chapters/2-adversarial-snr.html"
SLIDERS = ("budget", "correlation", "direction")


def test_every_control_leads_to_the_solution(browser):
    stops = [(0, 0, 0), (10, 6, 12), (10, 3, 6), (4, 1, 9), (7, 5, 3)]
    with visit(browser, PAGE, typeset=False) as page:
        figure = playground(page)
        assert_shows_the_solution(figure)
        for norm in NORMS:
            figure.get_by_role("radio", name=norm).check()
            for indices in stops:
                for name, index in zip(SLIDERS, indices, strict=True):
                    figure.locator(f"[name={name}]").fill(str(index))
                assert_shows_the_solution(figure)


def test_the_four_things_to_try_work_in_order(browser):
    with visit(browser, PAGE, typeset=False) as page:
        figure = playground(page)

        def move(slider, stop):
            figure.locator(f"[name={slider}]").fill(str(stop))
            return figure.evaluate(READ_OFF)

        shown = move("budget", 0)
        assert shown["robust"] == pytest.approx(shown["fisher"], abs=1e-3)
        shown = move("budget", 3)
        assert shown["sliders"][0] == "ε = 0.6"
        fisher_clean, robust_clean, fisher_attacked, robust_attacked = numbers(
            shown["readings"][2:]
        )
        assert robust_clean > fisher_clean
        assert robust_attacked < fisher_attacked

        snr, adv_snr, *_ = move("correlation", 3)["readings"]
        turned_snr, turned_adv_snr, *_ = move("direction", 5)["readings"]
        assert turned_snr == snr
        assert turned_adv_snr != adv_snr

        figure.get_by_role("radio", name="ℓ₂").check()
        shown = figure.evaluate(READ_OFF)
        assert shown["robust"] == pytest.approx(shown["fisher"], abs=1e-3)

        for direction in range(13):  # wherever the reader left the mean
            move("direction", direction)
            assert "no rule beats a coin toss" in move("budget", 10)["message"]


def test_the_keyboard_works_it_on_the_site(browser):
    with visit(browser, PAGE, scheme="dark") as page:
        assert_the_keyboard_works_every_control(page)
        assert page.url.endswith(PAGE)  # elsewhere on the page, an arrow key turns it


def test_a_finger_works_it_on_a_phone_with_the_picture_in_sight(browser):
    phone = {"width": 390, "height": 700}
    with browser.new_context(viewport=phone, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        page.goto(f"{ON_DISK}/{PAGE}")
        figure = playground(page)
        figure.get_by_role("radio", name="ℓ₁").tap()
        figure.locator("[name=budget]").tap()
        shown = figure.evaluate(READ_OFF)
        assert (shown["norm"], shown["sliders"][0]) == ("ℓ₁", "ε = 1.0")
        assert_shows_the_solution(figure)

        whole, last = figure.bounding_box(), figure.locator("[name=direction]").bounding_box()
        assert whole["x"] + whole["width"] <= phone["width"]
        assert last["y"] + last["height"] - whole["y"] <= phone["height"]


def test_it_is_small_and_prints_as_a_still_picture(browser):
    with visit(browser, PAGE, typeset=False) as page:
        whole = page.locator("#figure-playground")
        assert len(whole.inner_html().encode()) < 1_000_000
        assert not whole.locator("img").is_visible()
        page.emulate_media(media="print")
        assert whole.locator("img").is_visible()
        assert not whole.locator(".playground").is_visible()
