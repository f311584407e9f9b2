"""What the chapters share: the claim check, the grading of exercises, the seed and the figures."""

from advsnr.book._check import check
from advsnr.book._figures import panels, show, slider, use_style
from advsnr.book._grade import grade
from advsnr.book._seed import seed

__all__ = ["check", "grade", "panels", "seed", "show", "slider", "use_style"]
