"""The category of the estimators' warnings. It lives apart, so that naming it imports nothing."""


class FitWarning(UserWarning):
    """A caution that a fitted rule is constant, may be mostly noise, or did not converge.

    `RobustLDA` and `AdversarialLogistic` give it. The message gives the cause and the remedy.

    Examples
    --------
    To silence the cautions where a poor fit is the point of an experiment:

    >>> import warnings
    >>> import advsnr
    >>> X, y = advsnr.GaussianModel([1.0, 0.5], cov=1.0).sample(100, rng=0)
    >>> with warnings.catch_warnings(action="ignore", category=advsnr.FitWarning):
    ...     classifier = advsnr.RobustLDA(eps=5.0).fit(X, y)
    """
