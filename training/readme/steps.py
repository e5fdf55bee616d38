"""The step that writes the README's table."""

from training.corpora import CORPORA
from training.graph import Step
from training.tables import read_table
from training.workspace import Workspace

STEPS = [
    Step(
        "readme-table",
        "Copy the main figures from docs/results.md to the README",
        "training.readme.steps:write_readme_table",
        needs=("matching-tables", "audit-tables", "deep-tables", "summary-table", "story-table"),
    )
]
AUDIT_SPLIT = "fresh"


def write_readme_table(workspace: Workspace) -> None:
    """Write one row for each task. In a row, headweight and its best peer are measured on the same held-out set."""
    from training.risk.evaluate import ALL_SLIPS_ROW, DEEP_COLUMN, DEFAULT_COLUMN, FAITHFUL_ROW, PEER_COLUMN

    root = workspace.root
    titles = [source.title for source in CORPORA.values()]
    rows = [["Held out", "headweight", "Best peer"]]

    audit = read_table(root, f"audit-{AUDIT_SPLIT}")
    count = audit[ALL_SLIPS_ROW]["Headlines"]
    for label, row in (
        (f"[Slips caught](docs/results.md#the-audit), of {count} model-written ones", audit[ALL_SLIPS_ROW]),
        (f"Their {count} faithful counterparts flagged", audit[FAITHFUL_ROW]),
    ):
        default, deep, peer = (_get_value(row[column]) for column in (DEFAULT_COLUMN, DEEP_COLUMN, PEER_COLUMN))
        rows.append([label, f"{default}; {deep} with `--deep`", f"{peer}, a stock entailment model"])
    published = read_table(root, "audit-published")
    for title in titles:
        default, deep = (_get_value(published[title][column]) for column in (DEFAULT_COLUMN, DEEP_COLUMN))
        rows.append([f"Published headlines flagged, {title}", default + f"; {deep} with `--deep`" * bool(deep), ""])

    for corpus, title in zip(CORPORA, titles, strict=True):
        last_column = {label: [*row.values()][-1] for label, row in read_table(root, f"matching-{corpus}").items()}
        errors = {label: f"{1 - float(_get_value(cell)):.1%}" for label, cell in last_column.items()}
        peer = max(("scikit-learn cosine", "bm25s"), key=lambda name: float(_get_value(last_column[name])))
        ours = f"{errors['fitted']}; {errors['fitted-alone']} one article at a time"
        rows.append([f"[Matching errors](docs/results.md#matching), {title}", ours, f"{errors[peer]}, {peer}"])

    summaries = {
        label: [float(_get_value(row[t])) for t in titles] for label, row in read_table(root, "summaries").items()
    }
    peer = max((label for label in summaries if "Rank" in label), key=lambda label: sum(summaries[label]))
    digest, extract, peer_extract = (
        " and ".join(f"{value:.2f}" for value in summaries[label])
        for label in ("`--lines 3 --chars 120`", "`--chars 200`", peer)
    )
    label = f"[Summaries](docs/results.md#summaries) of 200 characters: recall over the lead's, {' and '.join(titles)}"
    rows.append([label, extract, f"{peer_extract}, {peer.split(',')[0]}"])
    rows.append(["The same for digests of 120 characters", digest, "1.00, the lead"])

    f1 = {label: float(_get_value(next(iter(row.values())))) for label, row in read_table(root, "stories").items()}
    peer = max((label for label in f1 if label.startswith("Cosine")), key=f1.__getitem__)
    label = "[Stories](docs/results.md#stories): pairwise F1, Wikinews"
    rows.append([label, f"{f1['**headweight**']:.2f}", f"{f1[peer]:.2f}, tf-idf {peer.lower().replace(':', ' with')}"])
    workspace.write_table("readme", rows)


def _get_value(cell: str) -> str:
    """Return a cell's value without its interval."""
    return cell.partition(" ")[0].rstrip(";")
