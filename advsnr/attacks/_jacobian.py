"""The Jacobian of a pipeline's steps: how the features that leave them change with X.

It is a sparse matrix, with a row for each column of X and a column for each feature. A scaler or
a selector keeps it as sparse as it was, so that they cost time linear in d. Steps are recognised
by their type, because a map that was only tested may bend between the test points.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import cross_decomposition, decomposition, preprocessing, random_projection
from sklearn.cluster import FeatureAgglomeration
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils import _safe_indexing, gen_batches

from advsnr.attacks._model import FAR, refuse
from advsnr.balls._interface import Adversary

_SCALERS = (MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler)
# Unless they whiten, the matrix of these is their components_.
_PLAIN_PROJECTIONS = (
    decomposition.IncrementalPCA,
    decomposition.PCA,
    decomposition.TruncatedSVD,
    random_projection.GaussianRandomProjection,
    random_projection.SparseRandomProjection,
)
_PROJECTIONS = (
    *_PLAIN_PROJECTIONS,
    decomposition.FactorAnalysis,
    decomposition.FastICA,
    decomposition.SparsePCA,
    cross_decomposition.PLSSVD,
    LinearDiscriminantAnalysis,
    NeighborhoodComponentsAnalysis,
)


def jacobian_after(steps: list[Any], jacobian: Any, adversary: Adversary, width: int | None) -> Any:
    """The Jacobian after these steps, which put out `width` features, if that is known.

    Features that are made from columns which cannot move are constant, whatever the steps are.
    """
    for step in steps:
        if width is not None and not _can_move(jacobian, adversary):
            return sparse.csc_array((jacobian.shape[0], width))
        jacobian = sparse.csc_array(_after_step(step, jacobian, adversary))
    return jacobian


def is_known(kind: type) -> bool:
    return kind.__module__.startswith(("sklearn.", "advsnr.", "imblearn.pipeline"))


def is_overridden(model: Any, method: str) -> bool:
    """Whether the method comes from an unknown library, or was set on the instance."""
    if method in getattr(model, "__dict__", ()):
        return True
    owner = next((kind for kind in type(model).__mro__ if method in vars(kind)), type(model))
    return hasattr(model, method) and not is_known(owner)


def active_steps(pipeline: Pipeline) -> list[Any]:
    """The steps that act at prediction, which imbalanced-learn's samplers do not."""
    skips_samplers = hasattr(type(pipeline), "fit_resample")
    steps = [step for _, step in pipeline.steps if step not in (None, "passthrough")]
    return [step for step in steps if not (skips_samplers and hasattr(step, "fit_resample"))]


def with_fitted_names(points: Any, model: Any) -> Any:
    names = getattr(model, "feature_names_in_", None)
    return points if names is None else pd.DataFrame(points, columns=names)


def nested_steps(steps: list[Any]) -> Iterator[Any]:
    """These steps, each followed by all that act inside it."""
    for step in steps:
        if step not in ("drop", "passthrough"):
            yield step
            yield from nested_steps(_parts(step))


def needs_own_table(step: Any) -> bool:
    """Whether the step picks columns by name, or is not affine and so may depend on their types."""
    if isinstance(step, ColumnTransformer):
        return any(_has_names(key) for _, _, key in step.transformers_)
    return not (_parts(step) or _is_affine(step))


def is_projection(step: Any) -> bool:
    return type(step) in _PROJECTIONS


def _has_names(key: Any) -> bool:
    entries = [key.start, key.stop] if isinstance(key, slice) else np.ravel(key)
    return any(isinstance(entry, str) for entry in entries)


def _parts(step: Any) -> list[Any]:
    if isinstance(step, Pipeline):
        return active_steps(step)
    if isinstance(step, FrozenEstimator):
        return [step.estimator]
    if isinstance(step, FeatureUnion):
        return [part for _, part in step.transformer_list]
    if isinstance(step, ColumnTransformer):
        return [part for name, part, _ in step.transformers_ if _output_width(step, name)]
    return []


def _output_width(step: Any, name: str) -> int:
    """How many features one part of a ColumnTransformer puts out."""
    return int(step.output_indices_[name].stop - step.output_indices_[name].start)


def _can_move(jacobian: Any, adversary: Adversary) -> bool:
    """Whether any column that the features read can move. One random direction shows it."""
    read = np.bincount(jacobian.indices, minlength=jacobian.shape[0]) > 0
    direction = read * np.random.default_rng(0).standard_normal(len(read))
    return bool(adversary.support(direction) > 0)


def _after_step(step: Any, jacobian: Any, adversary: Adversary) -> Any:
    if step == "passthrough":
        return jacobian
    if is_overridden(step, "transform"):
        refuse(f"its step {step!r} is not known to be affine")
    if isinstance(step, Pipeline):
        return jacobian_after(active_steps(step), jacobian, adversary, None)
    if isinstance(step, FrozenEstimator):
        return _after_step(step.estimator, jacobian, adversary)
    if isinstance(step, FeatureUnion):
        parts = [(name, part) for name, part in step.transformer_list if part != "drop"]
        blocks = {name: _after_step(part, jacobian, adversary) for name, part in parts}
    elif isinstance(step, ColumnTransformer):
        blocks = _column_blocks(step, jacobian, adversary)
    elif _is_affine(step):
        return jacobian @ _matrix(step, jacobian.shape[1])
    else:
        refuse(f"its step {step!r} is not known to be affine")
    factors = step.transformer_weights or {}
    return sparse.hstack([factors.get(name, 1) * block for name, block in blocks.items()])


def _column_blocks(step: Any, jacobian: Any, adversary: Adversary) -> dict[str, Any]:
    unclaimed = np.arange(jacobian.shape[1])
    positions = with_fitted_names(unclaimed[None], step)
    blocks = {}
    for name, part, key in step.transformers_:
        chosen = unclaimed if name == "remainder" else _safe_indexing(positions, key, axis=1)
        columns = np.ravel(chosen).astype(np.intp)
        unclaimed = np.setdiff1d(unclaimed, columns)
        count = _output_width(step, name)
        if count:
            blocks[name] = jacobian_after([part], jacobian[:, columns], adversary, count)
    return blocks


def _is_affine(step: Any) -> bool:
    # Types must match exactly, because a subclass may transform in any way.
    kind = type(step)
    if kind is preprocessing.FunctionTransformer:
        return step.func is None
    if kind in _SCALERS:
        return not getattr(step, "clip", False)
    if kind is SimpleImputer:
        return bool(pd.isna(step.missing_values))
    if kind is preprocessing.PolynomialFeatures:
        return bool(step.powers_.sum(axis=1).max() <= 1)
    if kind is FeatureAgglomeration:
        return step.pooling_func is np.mean
    return kind in _PROJECTIONS or (isinstance(step, SelectorMixin) and is_known(kind))


def _matrix(step: Any, width: int) -> Any:
    """The Jacobian of one affine step, for cells that are not missing."""
    kind = type(step)
    identity = sparse.eye_array(width, format="csc")
    if kind is preprocessing.FunctionTransformer:
        return identity
    if kind in _SCALERS:
        scale = np.ones(width) if step.scale_ is None else step.scale_.astype(np.float64)
        return sparse.diags_array(scale if kind is MinMaxScaler else 1 / scale)
    if isinstance(step, SelectorMixin):
        return identity[:, step.get_support(indices=True)]
    if kind is SimpleImputer:
        kept = np.flatnonzero(pd.notna(step.statistics_) | step.keep_empty_features)
        flags = len(step.indicator_.features_) if step.add_indicator else 0
        return sparse.hstack([identity[:, kept], sparse.csc_array((width, flags))])
    if kind in _PLAIN_PROJECTIONS and not getattr(step, "whiten", False):
        return sparse.csc_array(step.components_.T)
    # Measure the matrix, from the images of a point on each axis and of the origin.
    points = FAR * sparse.eye_array(width + 1, width, format="csr")
    batches = (points[rows].toarray() for rows in gen_batches(width + 1, 256))
    images = np.vstack([step.transform(with_fitted_names(batch, step)) for batch in batches])
    return (images[:-1] - images[-1]) / FAR
