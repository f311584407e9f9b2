title: Adversarially robust Gaussian classification
author: The advsnr developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", dist, site]

repository:
  # The one place that names the repository. Once it is set, the pages offer Binder and the
  # notebooks say how to install from git.
  url: ""
  branch: main

execute:
  execute_notebooks: force  # the cache would not notice an edit to the package
  stderr_output: error
  timeout: 600

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  favicon: _static/favicon.svg
  extra_footer: >-
    This book is independent of the paper's authors. Its text, code and figures may be reused under
    the MIT licence. The points taken from the paper's Figure 1 are Dan, Wei and Ravikumar's, and
    should be credited to them.

latex:
  use_jupyterbook_latex: false

sphinx:
  recursive_update: true
  local_extensions:
    tools.sphinx_ext: .
  config:
    # Jupyter Book's own list includes Thebe, whose script throws an error on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.githubpages  # writes .nojekyll, without which GitHub Pages drops _static/
      - sphinx.ext.mathjax
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - tools.sphinx_ext
      - tools.sphinx_ext.mathjax
    nb_execution_raise_on_error: true
    myst_heading_anchors: 3
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    napoleon_use_ivar: true
    napoleon_use_param: false  # or parameters that share a description would each repeat it
    napoleon_use_rtype: false
    strip_signature_backslash: true  # or coef_ would lose its underscore
    default_role: literal
    toc_object_entries_show_parents: hide
    copybutton_exclude: .linenos, .gp, .go
    html_context: {default_mode: auto}
    html_copy_source: false
    templates_path: [tools/sphinx_ext/theme]
    html_theme_options:
      navbar_persistent: []
      use_download_button: false  # each chapter offers its executed notebook instead
      use_fullscreen_button: false
