"""The book's Sphinx extension. Each module connects its own part to the build."""

from sphinx.application import Sphinx

MODULES = (
    "execution",
    "folds",
    "checks",
    "anchors",
    "figures",
    "api_links",
    "downloads",
    "reports",
    "search",
)


def setup(app: Sphinx) -> None:
    for module in MODULES:
        app.setup_extension(f"{__name__}.{module}")
