"""Spark's event log, which gives the shuffled bytes of a `headweight run`."""

import json
import shutil
from pathlib import Path


def configure_event_log(events: Path) -> list[object]:
    """Empty the directory `events`, and return the options of a run that writes its event log there."""
    shutil.rmtree(events, ignore_errors=True)
    events.mkdir(parents=True)
    log = {"enabled": True, "dir": str(events), "compress": False, "rolling.enabled": False}
    lines = (f'"spark.eventLog.{key}" = {json.dumps(value)}\n' for key, value in log.items())
    (conf := events / "conf.toml").write_text("[spark.conf]\n" + "".join(lines))
    return ["--conf", conf]


def count_shuffled_bytes(events: Path) -> int:
    """Return the bytes that all tasks in the event log wrote to shuffles."""
    tasks = (json.loads(line).get("Task Metrics") for log in events.glob("local-*") for line in log.open())
    return sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks if task)
