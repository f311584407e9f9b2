from nbformat import validate
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from tools.jupyter.folding import fold, unfold
from tools.sphinx_ext.notebook_links import link_notebooks, split_at_targets

TEXT = """\
# Two

## A section

> <a id="result-a"></a>**Result 2.1.**
>
> <a id="equation-quoted"></a>

<details><summary>Proof</summary>

<a id="equation-folded"></a>

</details>

<a id="exercise-b"></a>**Exercise 2.1.**"""
CELL_OF = {
    "a-section": "a-section",
    "result-a": "result-a",
    "equation-quoted": "result-a",
    "equation-folded": "result-a",
    "exercise-b": "exercise-b",
    "figure-c": "figure-c",
}


def test_a_link_leads_to_the_cell_that_holds_its_anchor():
    figure = new_output("display_data", {"text/html": '<figure id="figure-c"></figure>'})
    one = new_notebook(cells=[new_markdown_cell(f"[x](2-two.md#{anchor})") for anchor in CELL_OF])
    prose = split_at_targets(new_markdown_cell(TEXT))
    two = new_notebook(cells=[*prose, new_code_cell(outputs=[figure])])
    fold(two)
    link_notebooks({"1-one": one, "2-two": two})
    validate(two)
    links = [f"[x](2-two.ipynb#cell-id={cell_id})" for cell_id in CELL_OF.values()]
    assert [cell.source for cell in one.cells] == links
    assert [cell.id for cell in two.cells[1:]] == list(dict.fromkeys(CELL_OF.values()))
    unfold(two)
    assert "\n\n".join(cell.source for cell in two.cells[:-1]) == TEXT
