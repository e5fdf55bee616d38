"""Measure the audit's peer, a stock entailment model, on the held-out slips."""

import hashlib
import json
import subprocess
import sys

import numpy as np

from training.corpora import Row, encode_json_lines
from training.risk.evaluate import PEER_COLUMN, list_labelled_headlines, write_slip_tables
from training.workspace import Workspace

# The peer's threshold is set on the measured split itself, which favours it.
FAITHFUL_FLAG_RATE = 0.04


def write_peer_columns(workspace: Workspace) -> None:
    """Write the column `Peer` of each held-out split's table."""
    headlines = list_labelled_headlines(workspace.load_labels("headline_errors"))
    for split in dict.fromkeys(row["split"] for row in headlines):
        rows = [row for row in headlines if row["split"] == split]
        scores = np.array(_score_contradictions(workspace, rows))
        threshold = np.quantile(scores[[row["origin"] == "faithful" for row in rows]], 1 - FAITHFUL_FLAG_RATE)
        flagged = [row | {"flagged": score > threshold} for row, score in zip(rows, scores, strict=True)]
        write_slip_tables(workspace, PEER_COLUMN, flagged)


def _score_contradictions(workspace: Workspace, rows: list[Row]) -> list[float]:
    """Run `benchmarks/peers/nli_checker.py` on `rows`, unless the work directory has its result for them."""
    content = encode_json_lines(
        {"id": n, "headline": row["headline"], "body": row["body"]} for n, row in enumerate(rows)
    )
    input_path = workspace.work_directory / f"audit-peer-{hashlib.sha256(content).hexdigest()[:12]}.in"
    if not (output_path := input_path.with_suffix(".jsonl")).exists():
        input_path.write_bytes(content)
        partial_path = input_path.with_suffix(".part")
        script = workspace.root / "benchmarks" / "peers" / "nli_checker.py"
        subprocess.run([sys.executable, script, input_path, partial_path], check=True)
        partial_path.rename(output_path)
    results = sorted(map(json.loads, output_path.read_bytes().splitlines()), key=lambda result: result["id"])
    return [result["contradiction"] for result in results]
