"""probe.py REPORT CONF PYTHON...: submitted like a job, it reports on the executors and on the preflight."""

import json
import sys
from pathlib import Path

from headweight import HeadweightError, load_settings
from headweight.spark.preflight import check_executors
from headweight.spark.session import open_session
from headweight.text.lexicon import Lexicon


def inspect_executor(_):
    import headweight
    from headweight.base.precompiled import MACHINE_CODE_DIRECTORY
    from headweight.sample import SAMPLE

    for command in (headweight.audit, headweight.summarize, headweight.match):
        command(SAMPLE, workers=1)
    libraries = [line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()]
    modules = [str(getattr(module, "__file__", "")) for module in list(sys.modules.values())]
    return {
        "prefix": str(Path(sys.base_prefix).resolve()),
        "headweight": str(Path(headweight.__file__).resolve()),
        "paths": [*sys.path, *libraries, *modules],
        "shipped": len(list(MACHINE_CODE_DIRECTORY.iterdir())),
        "compiled": sorted(path.name for path in Path(sys.prefix).resolve().rglob("*.nbc")),
    }


def run_preflight(spark):
    try:
        check_executors(spark, Lexicon())
    except HeadweightError as error:
        return str(error)
    return None


report, conf, *pythons = sys.argv[1:]
with open_session(load_settings(conf).spark) as spark:
    context = spark.sparkContext
    found = {
        "conf": dict(context.getConf().getAll()),
        "executors": context.parallelize(range(2), 2)
        .barrier()
        .mapPartitions(lambda rows: [inspect_executor(rows)])
        .collect(),
        "sound": run_preflight(spark),
    }
    version = context.pythonVer
    context.pythonVer = "3.99"
    found["other minor version"] = run_preflight(spark)
    context.pythonVer = version
    for context.pythonExec in pythons:
        found[Path(context.pythonExec).name] = run_preflight(spark)
Path(report).write_text(json.dumps(found))
