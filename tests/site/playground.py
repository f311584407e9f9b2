"""Read chapter 2's playground off the screen, and compare it with what the package computes."""

import numpy as np
import pytest

import advsnr

NORMS = {"ℓ₁": 1, "ℓ₂": 2, "ℓ∞": np.inf}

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


def assert_the_keyboard_works_every_control(page):
    figure = playground(page)
    figure.locator(":checked").click()
    for key in ["ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"]:
        before = figure.inner_text()
        page.keyboard.press(key)
        assert figure.inner_text() != before
        page.keyboard.press("Tab")
    assert_shows_the_solution(figure)
