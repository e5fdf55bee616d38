"""stop_at.py EVENT PATTERN ARGUMENTS...: `headweight`, suspended just before one of Python's own file operations.

The steps of a commit are too brief to be caught from outside.
"""

import os
import re
import signal
import sys

from headweight.cli.main import main

expected_event, pattern, *arguments = sys.argv[1:]


def stop(event, details):
    if event == expected_event and re.search(pattern, str(details[0])):
        os.kill(os.getpid(), signal.SIGSTOP)


sys.addaudithook(stop)
main(arguments)
