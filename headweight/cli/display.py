"""Prints each command's result for a terminal."""

import sys
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from headweight.auditing.rivals import has_better_rival
from headweight.base.progress import log
from headweight.cli.language import get_language, translate
from headweight.cli.terminal import print_lines, print_table

if TYPE_CHECKING:
    import pyarrow as pa

    from headweight import Result
    from headweight.readers import ReadCounts

_MAX_REJECTS = 5
_MAX_EVIDENCE_LENGTH = 300
_MAX_TERMS = 6


def print_summaries(result: "Result") -> None:
    """Print each summary, and with `--explain` every sentence's rank and score."""
    for row in result:
        print_lines(
            f"[{row['id']}]",
            *(f"  {line}" for line in _get_summary_lines(row) or [translate("(no sentence fits the length)")]),
        )
        if "explanation" in row:
            for sentence, terms in zip(row["sentences"], row["explanation"], strict=True):
                mark = "*" if sentence["selected"] else " "
                text = row["body"][sentence["start"] : sentence["end"]]
                print_lines(
                    f"  {mark} #{sentence['rank']:<2} {sentence['score']:8.3f}  {text}",
                    f"{'':16}= {_format_term_sum(terms)}",
                )
        print_lines("")


def print_keywords(result: "Result") -> None:
    """Print each article's keywords on one line."""
    for article, rows in groupby(result, itemgetter("id")):
        print_lines(f"[{article}]", "  " + ", ".join(f"{row['term']} {row['weight']:.4g}" for row in rows), "")


def print_suggestions(result: "Result") -> None:
    """Print the suggested headlines as a table, and count the articles that got none."""
    columns = ["id", "rank", "risk", "headline"]
    print_table(columns, map(itemgetter(*columns), result))
    if missing_count := len(result.articles or ()) - len(result.table["id"].unique()):
        print_lines(f"no proposal passed the checks for {missing_count:,} of the articles")


def print_matches(result: "Result") -> None:
    """Print the matches as a table or, with `--explain`, each with its contributions."""
    if "explanation" not in result.table.column_names:
        columns = ["id", "rank", "score", "headline_id", "headline"]
        return print_table(columns, map(itemgetter(*columns), result))
    for row in result:
        print_lines(f"[{row['id']}] #{row['rank']} {row['score']:.3f}  {row['headline']} [{row['headline_id']}]")
        _print_contributions(row)
    return None


def print_audits(result: "Result") -> None:
    """Print every verdict: flagged headlines first, by descending risk."""
    rows = sorted(result, key=lambda row: (not row["flagged"], row["risk"] is None, -(row["risk"] or 0)))
    flagged = [row["id"] for row in rows if row["flagged"]]
    bodies = result.get_bodies(flagged)
    for row in rows:
        print_verdict(row, bodies.get(row["id"]))
    print_lines(translate("{:,} of {:,} flagged").format(len(flagged), len(rows)))


def print_verdict(row: dict[str, Any], body: str | None) -> None:
    """Print one audited row with its findings. `body` supplies their evidence."""
    from headweight.auditing.checks import format_reason

    if row["fit"] is None:
        print_lines(f"--    {translate('no headline')}  [{row['id']}]")
        return
    mark = translate("FLAG") if row["flagged"] else translate("ok  ")
    scores = translate("risk {:.2f}  fit {:.2f}").format(row["risk"], row["fit"])
    print_lines(f"{mark}  {scores}  {row['headline']}  [{row['id']}]")
    shown = None
    for finding in row["findings"]:
        print_lines(
            f"      {format_reason(finding, row['headline'], get_language())}"
            + (f" → {finding['suggestion']}" if finding["suggestion"] else "")
        )
        if body and finding["evidence_start"] not in (None, shown):
            shown = finding["evidence_start"]
            print_lines(f"      > {_extract_excerpt(body[shown : finding['evidence_end']], finding['suggestion'])}")
    for finding in row.get("other_findings") or ():
        reason = format_reason(finding | {"start": 0, "end": None}, finding["text"], get_language())
        print_lines(f"      [{translate(finding['field'])}] {reason}")
    if has_better_rival(row):
        print_lines(
            f"      {translate('fits better')} ({row['rival_fit']:.2f}): {row['rival_headline']}  [{row['rival_id']}]"
        )
    if "explanation" in row:
        _print_contributions(row)


def _extract_excerpt(sentence: str, focus: str | None) -> str:
    """Return at most `_MAX_EVIDENCE_LENGTH` characters of `sentence`, centered on `focus`."""
    start = max(0, min(sentence.find(focus or "") - _MAX_EVIDENCE_LENGTH // 2, len(sentence) - _MAX_EVIDENCE_LENGTH))
    end = start + _MAX_EVIDENCE_LENGTH
    return "…" * (start > 0) + sentence[start:end] + "…" * (end < len(sentence))


def print_kept_columns(result: "Result", names: Sequence[str]) -> None:
    """Print a table of the kept columns `names`, with one row for each article."""
    renamed = (f"input_{name}" if f"input_{name}" in result.table.column_names else name for name in names)
    columns = [name for name in dict.fromkeys(["id", *renamed]) if name in result.table.column_names]
    if columns[1:]:
        print_table(columns, dict.fromkeys(map(itemgetter(*columns), result)))


def print_input_counts(tally: "ReadCounts", rejects: "pa.Table") -> None:
    """Log the first rejected rows, and then the counts of the input rows."""
    sys.stdout.flush()
    for reject in rejects.slice(0, _MAX_REJECTS).to_pylist():
        log.warning("rejected %s line %s: %s", reject["file"], reject["line"], reject["cause"])
    log.warning("%s", tally)


def _get_summary_lines(row: dict[str, Any]) -> list[str]:
    """Return the summary split into its lines or sentences."""
    if row["lines"]:
        return [line["text"] for line in row["lines"]]
    lines = []
    start = 0
    for sentence in filter(itemgetter("selected"), row["sentences"]):
        start += row["summary"].startswith("\n", start)
        end = start + sentence["end"] - sentence["start"]
        lines.append(row["summary"][start:end])
        start = end
    return lines


def _format_term_sum(terms: list[dict[str, Any]]) -> str:
    counted = [term for term in terms if term["contribution"]]
    parts = [f"{term['term']} {term['contribution']:.3f}" for term in counted[:_MAX_TERMS]]
    if rest := counted[_MAX_TERMS:]:
        parts.append(f"{len(rest)} more {sum(term['contribution'] for term in rest):.3f}")
    return " + ".join(parts) or "nothing new"


def _print_contributions(row: dict[str, Any]) -> None:
    columns = ["contribution", "value", "kind", "label"]
    print_table(columns, map(itemgetter(*columns), row["explanation"]), " " * 6)
    print_lines("")
