"""The public interface is pinned, is on the API page, and has examples that run."""

import code
import dataclasses
import doctest
import inspect
import re
import sys
from importlib import import_module
from pathlib import Path

import matplotlib
import pytest
from pygments.lexers import PythonConsoleLexer
from pygments.token import Generic

import advsnr
from tools import processes

MODULES = ("advsnr", "advsnr.schmidt", "advsnr.rates", "advsnr.minimax", "advsnr.book")

# None marks a class that users receive or imitate, and do not call.
SIGNATURES = {
    "advsnr.AdversarialLogistic": "(*, eps=0.1, p=inf, C=1.0, fit_intercept=True)",
    "advsnr.Ball": None,
    "advsnr.FitWarning": None,
    "advsnr.GaussianModel": "(mean, cov)",
    "advsnr.LpBall": "(eps, *, p=inf)",
    "advsnr.Optimum": None,
    "advsnr.RobustLDA": "(*, eps=0.1, p=inf, ball=None, shrinkage='auto', priors=None)",
    "advsnr.adv_snr_interval": "(X, y, ball, *, level=0.95, rng=0)",
    "advsnr.attack": "(classifier, X, y, ball, *, clip=None)",
    "advsnr.certified_accuracy": "(classifier, X, y, ball, *, clip=None)",
    "advsnr.excess_risk": "(model, ball, weights, *, intercept=0.0)",
    "advsnr.forecast_excess": "(rule, X, y, n, *, repeats=100, rng=0, n_jobs=None)",
    "advsnr.log_excess_risk": "(model, ball, weights, *, intercept=0.0)",
    "advsnr.log_robust_risk": "(model, ball, weights, *, intercept=0.0, priors=(0.5, 0.5))",
    "advsnr.robust_accuracy": "(classifier, X, y, ball, *, clip=None)",
    "advsnr.robust_radius": "(classifier, X, y, ball)",
    "advsnr.robust_risk": "(model, ball, weights, *, intercept=0.0, priors=(0.5, 0.5))",
    "advsnr.rows_needed": "(rule, X, y, *, target=0.02, rng=0)",
    "advsnr.simulate_excess": "(model, ball, learner, n, *, repeats=1000, rng=0, n_jobs=None)",
    "advsnr.solve": "(model, ball, *, tol=1e-09)",
    "advsnr.schmidt.least_risk": "(*, d, n, sigma, eps)",
    "advsnr.schmidt.lower_bound": "(*, d, n, sigma, eps)",
    "advsnr.schmidt.samples_needed": "(*, d, sigma, eps, risk=0.49)",
    "advsnr.rates.effective_dimension": "(model, ball)",
    "advsnr.rates.excess_constant": "(model, ball, *, learner='plug-in')",
    "advsnr.rates.predicted_excess": "(model, ball, n, *, learner='plug-in')",
    "advsnr.minimax.hard_model": "(ball, *, snr, d, scale=1000.0, rng=0)",
    "advsnr.minimax.lift": "(model, ball)",
    "advsnr.minimax.sharp_lower_bound": "(*, snr, d, n)",
    "advsnr.minimax.standard_excess": "(*, snr, d, n)",
    "advsnr.minimax.unknown_cov_lower_bound": "(*, snr, d, n)",
    "advsnr.minimax.unknown_cov_upper_bound": "(*, snr, d, n, repeats=1000, rng=0)",
    "advsnr.minimax.upper_bound": "(*, snr, d, n)",
    "advsnr.book.check": "(claim, what, *, computed, expected=None, at_least=None, at_most=None, "
    "se=None, atol=0.0, rtol=0.0, controls=None, evidence=None, labels=None)",
    "advsnr.book.grade": "(answer, *, expected, inputs=None, hint='', mistakes=None, rtol=1e-06, "
    "atol=0.0)",
    "advsnr.book.panels": "(count=1)",
    "advsnr.book.seed": "()",
    "advsnr.book.show": "(*drawings, caption, alt, name='', number='')",
    "advsnr.book.slider": "(draw, values, *, label, caption, alt, start=0, name='', number='')",
    "advsnr.book.use_style": "()",
}

# None marks an attribute.
MEMBERS = {
    "advsnr.AdversarialLogistic": {
        "decision_function": "(self, X)",
        "fit": "(self, X, y)",
        "predict": "(self, X)",
    },
    "advsnr.Ball": {"support_point": "(self, w, /)"},
    "advsnr.GaussianModel": {
        **dict.fromkeys(["cov", "dim", "mean", "snr", "variances"]),
        "sample": "(self, n, *, rng=0)",
    },
    "advsnr.LpBall": {"eps": None, "p": None, "support_point": "(self, w)"},
    "advsnr.Optimum": dict.fromkeys(
        ["adv_snr", "adv_snr_bounds", "log_risk", "risk", "shift", "weights"]
    )
    | dict.fromkeys(["method", "steps", "converged"]),
    "advsnr.RobustLDA": {
        "decision_function": "(self, X)",
        "fit": "(self, X, y, sample_weight=None)",
        "predict": "(self, X)",
    },
}


def lookup(name):
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(module), attribute)


def signature(function):
    """Without annotations, which may change."""
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def test_the_public_names_are_those_pinned():
    public = {f"{module}.{name}" for module in MODULES for name in import_module(module).__all__}
    assert public - set(MODULES) == SIGNATURES.keys()


@pytest.mark.parametrize("name", [name for name in SIGNATURES if SIGNATURES[name]])
def test_a_signature_is_unchanged(name):
    assert signature(lookup(name)) == SIGNATURES[name]


@pytest.mark.parametrize("name", MEMBERS)
def test_a_class_keeps_its_members(name):
    cls = lookup(name)
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else []
    members = {field.name: None for field in fields}
    for member, value in inspect.getmembers(cls):
        members[member] = signature(value) if inspect.isfunction(value) else None
    assert MEMBERS[name].items() <= members.items()


def test_the_api_page_shows_exactly_the_public_names():
    page = (Path(__file__).parents[1] / "chapters" / "api.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"auto(?:class|function):: ([\w.]+)", page)) == sorted(SIGNATURES)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_name_has_examples_that_run_on_their_own_imports(name):
    runner = doctest.DocTestRunner()
    with matplotlib.rc_context():
        for test in doctest.DocTestFinder().find(lookup(name), globs={}):
            runner.run(test)
    assert runner.tries > 0, f"{name} has no example"
    assert runner.failures == 0


class Console(code.InteractiveConsole):
    """Python's own prompt, but an error is raised and not printed."""

    def showtraceback(self, *_, **__):
        raise

    showsyntaxerror = showtraceback


@pytest.mark.parametrize("name", SIGNATURES)
def test_each_example_runs_alone_as_the_copy_button_copies_it(name):
    texts = [
        inspect.cleandoc(test.docstring) for test in doctest.DocTestFinder().find(lookup(name))
    ]
    blocks = re.findall(r"^>>> .*(?:\n.+)*", "\n\n".join(texts), re.MULTILINE)
    assert blocks
    for block in blocks:
        tokens = PythonConsoleLexer().get_tokens(block)
        copied = "".join(
            text for kind, text in tokens if kind not in (Generic.Prompt, Generic.Output)
        )
        console = Console()
        with matplotlib.rc_context():
            for line in copied.splitlines():
                console.push(line)
            assert not console.push("")


@pytest.mark.parametrize("name", [name for name in SIGNATURES if SIGNATURES[name]])
def test_help_shows_a_readable_signature(name):
    item = lookup(name)
    methods = [getattr(item, member) for member, shown in MEMBERS.get(name, {}).items() if shown]
    for function in [item, *methods]:
        for parameter in inspect.signature(function).parameters.values():
            assert len(str(parameter)) < 100


def test_importing_advsnr_loads_the_formulas_and_nothing_heavy():
    heavy = {"advsnr.book", "matplotlib", "IPython", "sklearn", "pandas", "joblib", "scipy.stats"}
    script = (
        "import sys, advsnr; advsnr.schmidt, advsnr.rates, advsnr.minimax;"
        "advsnr.solve(advsnr.GaussianModel([1, 2], [[1, 0.5], [0.5, 1]]), advsnr.LpBall(0.1));"
        f"print(sorted({heavy} & sys.modules.keys()))"
    )
    assert processes.run([sys.executable, "-c", script], timeout=120).stdout.strip() == "[]"


def test_what_loads_on_first_use_is_found_like_anything_else():
    assert set(advsnr.__all__) <= set(dir(advsnr))
    assert advsnr.estimator.RobustLDA is advsnr.RobustLDA
    with pytest.raises(AttributeError, match="no attribute 'RobustLda'"):
        advsnr.RobustLda  # noqa: B018


@pytest.mark.parametrize("name", [name for name in SIGNATURES if SIGNATURES[name]])
def test_every_parameter_and_result_is_documented(name):
    function = lookup(name)
    text, parameters = inspect.getdoc(function), inspect.signature(function)
    entries = re.findall(r"^\\?\*?(\w[\w, ]*?)(?: :.*)?$", text.partition("Parameters\n")[2], re.M)
    assert set(parameters.parameters) <= {word for entry in entries for word in entry.split(", ")}
    assert "Returns\n" in text or parameters.return_annotation in (None, "None")
