"""How the record of one check is shown, as text and as HTML."""

import math
from html import escape
from typing import Any

COLOURS = {"holds": "#007a5a", "qualified": "#a05a00"}


def card_text(record: dict[str, Any]) -> str:
    title = f"claim {record['id']}: {record['verdict']} ({record['evidence']}). {record['what']}"
    return f"{title}\n  {evidence_text(record)}"


def evidence_text(record: dict[str, Any]) -> str:
    rows = [
        (f"{label}: " if label else "") + "expected {}, computed {}, tolerance {}".format(*numbers)
        for label, *numbers in _table_rows(record)
    ]
    reason = [f"Why qualified: {record['qualification']}"] if record["qualification"] else []
    return "\n  ".join([*rows, *_notes(record), *reason])


def card_html(record: dict[str, Any]) -> str:
    """One line that opens on request. Styles are inline, since a notebook has no style sheet."""
    return (
        '<details class="advsnr-check"><summary style="cursor:pointer">'
        f"{verdict_html(record)}</summary>{reason_html(record)}{evidence_html(record)}</details>"
    )


def verdict_html(record: dict[str, Any]) -> str:
    badge = (
        f"background:{COLOURS[record['verdict']]};color:#fff;padding:0 .5em;border-radius:.3em;"
        "print-color-adjust:exact"  # or a printer would drop the ground, and leave faint letters
    )
    return (
        f'<span class="advsnr-verdict mathjax_ignore"><b style="{badge}">{record["verdict"]}</b> '
        f"<span>{escape(record['what'])}</span></span>"
    )


def reason_html(record: dict[str, Any]) -> str:
    if not record["qualification"]:
        return ""
    return (
        '<span class="advsnr-reason mathjax_ignore" style="display:block">'
        f"<b>Why qualified.</b> {escape(record['qualification'])}</span>"
    )


def evidence_html(record: dict[str, Any], ledger: str = "") -> str:
    """`ledger` is the address of the ledger, which only the site has."""
    rows = _table_rows(record)
    labelled = any(label for label, *_ in rows)
    head = "".join(f"<th>{name}</th>" for name in ("expected", "computed", "tolerance"))
    body = "".join(
        "<tr>"
        + (f'<th scope="row" style="text-align:left">{escape(label)}</th>' if labelled else "")
        + "".join(f"<td>{number}</td>" for number in numbers)
        + "</tr>"
        for label, *numbers in rows
    )
    claim = f"<code>{record['id']}</code>"
    entry = f'<a href="{escape(ledger)}#{record["id"]}">{claim}</a>' if ledger else claim
    source = f"Evidence: {record['evidence']}. The ledger lists it under {entry}."
    notes = (f"<div><small>{note}</small></div>" for note in [*map(escape, _notes(record)), source])
    return (
        '<div class="advsnr-check-evidence mathjax_ignore"><table class="advsnr-comparisons">'
        f"<thead><tr>{'<td></td>' if labelled else ''}{head}</tr></thead>"
        f"<tbody>{body}</tbody></table>{''.join(notes)}</div>"
    )


def _table_rows(record: dict[str, Any]) -> list[tuple[str, str, str, str]]:
    relation = "" if record["relation"] == "=" else record["relation"] + " "
    rows = []
    for row in record["rows"]:
        digits = _digits(row["expected"], row["tolerance"])
        expected, computed = (f"{row[side]:.{digits}g}" for side in ("expected", "computed"))
        rows.append((row["label"], relation + expected, computed, f"{row['tolerance']:.2g}"))
    return rows


def _notes(record: dict[str, Any]) -> list[str]:
    lines = []
    if record["comparisons"] > len(record["rows"]):
        lines.append(f"The tightest of {record['comparisons']} comparisons is shown.")
    for control in record["controls"]:
        outcome = "rejected" if control["rejected"] else "NOT rejected, so this check is weak"
        lines.append(f"Control, {control['name']}: {outcome}.")
    return lines


def _digits(value: float, tolerance: float) -> int:
    """Enough significant digits to see a difference the size of the tolerance, within reason."""
    if value == 0 or tolerance == 0:
        return 4
    return min(max(math.ceil(math.log10(abs(value)) - math.log10(tolerance)) + 2, 4), 8)
