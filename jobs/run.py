"""spark-submit jobs/run.py INPUT... --store DIR: the arguments are those of `headweight run`.

`headweight/cli/run.py` parses them, and `run_stages` in `headweight/spark/refresh.py` is the job:
tokenize, count, join to `Ds`, score, write.
"""

import sys

from headweight.cli.main import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
