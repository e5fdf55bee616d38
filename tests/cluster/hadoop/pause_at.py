"""pause_at.py METHOD PATTERN GATE ARGUMENTS...: `headweight`, paused before a `HadoopFiles` call until GATE/open."""

import os
import re
import sys
import time
from pathlib import Path

from headweight.cli.main import main
from headweight.spark.hadoop import HadoopFiles

name, pattern, gate, *arguments = sys.argv[1:]
method = getattr(HadoopFiles, name)


def pause_and_call(files, path, *others):
    if re.search(pattern, path):
        Path(gate, f"{os.getpid()}.waits").touch()
        while not Path(gate, "open").exists():
            time.sleep(0.002)
    return method(files, path, *others)


setattr(HadoopFiles, name, pause_and_call)
main(arguments)
