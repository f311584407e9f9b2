"""Chapter 2's playground shows what the package computes, however it is worked."""

import jupytext
import nbformat
import numpy as np
import pytest

import advsnr
from tests.site.lab import Lab, serving
from tests.site.visiting import ON_DISK, visit
from tools import ROOT

PAGE = "chapters/2-adversarial-snr.html"
NORMS = {"ℓ₁": 1, "ℓ₂": 2, "ℓ∞": np.inf}
SLIDERS = ("budget", "correlation", "direction")

# The texts on the screen, and where the browser puts points of each shape, in the axes' units.
READ_OFF = """(root) => {
  const texts = (selector) => [...root.querySelectorAll(selector)].map((node) => node.innerText);
  const drawn = (name, x = 0, y = 0) => {
    const shape = root.querySelector(`[data-shape=${name}]`);
    const toAxes = shape.parentElement.getScreenCTM().inverse().multiply(shape.getScreenCTM());
    const point = new DOMPoint(x, y).matrixTransform(toAxes);
    return [point.x, point.y];
  };
  const corner = root.querySelector("[data-shape=set]").points[7];
  return {
    norm: texts("label:has(:checked)")[0],
    sliders: texts("[type=range] + span"),
    message: texts(".erased")[0],
    readings: texts(".meter > :last-child"),
    mean: drawn("mean"),
    shift: drawn("shift"),
    fisher: drawn("fisher", 0, 1),
    robust: drawn("robust", 0, 1),
    ellipse: [drawn("ellipse", 1, 0), drawn("ellipse", 0, 1), drawn("ellipse", 0.6, -0.8)],
    edge: drawn("set", corner.x, corner.y),
  };
}"""


def playground(page):
    page.emulate_media(reduced_motion="reduce")  # so that nothing is measured on its way
    return page.locator("#figure-playground .playground")


def numbers(texts):
    return [float(text.replace("−", "-").strip("ε= °%")) for text in texts]


def assert_shows_the_solution(figure):
    """Of the problem that the controls say they are set to."""
    shown = figure.evaluate(READ_OFF)
    eps, rho, degrees = numbers(shown["sliders"])
    mean = 2 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    model = advsnr.GaussianModel(mean, [[1, rho], [rho, 1]])
    ball = advsnr.LpBall(eps, p=NORMS[shown["norm"]])
    best = advsnr.solve(model, ball)
    rules = {"fisher": np.linalg.solve(model.cov, mean), "robust": best.weights}

    risks = [
        100 * advsnr.robust_risk(model, attack, w)
        for attack in (advsnr.LpBall(0), ball)
        for w in rules.values()
    ]
    assert numbers(shown["readings"][:2]) == pytest.approx([model.snr, best.adv_snr], abs=0.0051)
    assert numbers(shown["readings"][2:]) == pytest.approx(risks, rel=0.0051)

    assert ("B contains μ" in shown["message"]) == (best.adv_snr == 0)
    assert shown["mean"] == pytest.approx(mean, abs=1e-3)
    assert shown["shift"] == pytest.approx(best.shift, abs=1e-3)
    for name, w in rules.items():
        along = np.array([-w[1], w[0]]) / (np.linalg.norm(w) or 1)
        assert shown[name] == pytest.approx(along, abs=1e-3)
    for radius in shown["ellipse"] - mean:
        length = np.sqrt(radius @ np.linalg.solve(model.cov, radius))
        assert length == pytest.approx(best.adv_snr / 2, abs=5e-3)
    assert np.linalg.norm(shown["edge"], ball.p) == pytest.approx(eps, abs=5e-3)


def test_every_control_leads_to_the_solution(browser):
    stops = [(0, 0, 0), (10, 6, 12), (10, 3, 6), (4, 1, 9), (7, 5, 3)]
    with visit(browser, PAGE) as page:
        figure = playground(page)
        assert_shows_the_solution(figure)
        for norm in NORMS:
            figure.get_by_role("radio", name=norm).check()
            for indices in stops:
                for name, index in zip(SLIDERS, indices, strict=True):
                    figure.locator(f"[name={name}]").fill(str(index))
                assert_shows_the_solution(figure)


def test_the_four_things_to_try_work_in_order(browser):
    with visit(browser, PAGE) as page:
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


def assert_the_keyboard_works_every_control(page):
    figure = playground(page)
    figure.locator(":checked").click()
    for key in ["ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"]:
        before = figure.inner_text()
        page.keyboard.press(key)
        assert figure.inner_text() != before
        page.keyboard.press("Tab")
    assert_shows_the_solution(figure)


def test_the_keyboard_works_it_on_the_site(browser):
    with visit(browser, PAGE, scheme="dark") as page:
        assert_the_keyboard_works_every_control(page)
        assert page.url.endswith(PAGE)  # elsewhere on the page, an arrow key turns it


def test_the_keyboard_works_it_in_jupyterlab(browser, tmp_path, tmp_path_factory):
    """The notebook is alone in its folder, as a download is, and must still find the page."""
    notebook = jupytext.read(ROOT / "chapters" / "2-adversarial-snr.md")
    [last] = [i for i, cell in enumerate(notebook.cells) if 'name="playground"' in cell.source]
    del notebook.cells[last + 1 :]
    nbformat.write(notebook, tmp_path / "opening.ipynb")
    with serving(tmp_path, tmp_path_factory.mktemp("home")) as address, browser.new_page() as page:
        lab = Lab(page, address)
        lab.open("opening.ipynb")
        lab.run_all()
        assert_the_keyboard_works_every_control(page)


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
    with visit(browser, PAGE) as page:
        whole = page.locator("#figure-playground")
        assert len(whole.inner_html().encode()) < 1_000_000
        assert not whole.locator("img").is_visible()
        page.emulate_media(media="print")
        assert whole.locator("img").is_visible()
        assert not whole.locator(".playground").is_visible()
