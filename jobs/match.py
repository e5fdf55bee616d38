"""spark-submit jobs/match.py INPUT... -o DIR: the arguments are those of `headweight match-job`."""

import sys

from headweight.cli.main import main

if __name__ == "__main__":
    main(["match-job", *sys.argv[1:]])
