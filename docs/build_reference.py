"""Writes the Python reference with pdoc: build_reference.py OUTPUT_DIRECTORY."""

import sys
from pathlib import Path

import pdoc

import headweight

MODULES = [
    "headweight",
    "headweight.report",
    "!headweight.report.",  # not its submodules
    "headweight.store.reader",  # the base class of `Store`
    "headweight.spark.api",
    "headweight.spark.refresh",
]

if __name__ == "__main__":
    # The package imports its public names lazily, and pdoc lists only those that are already there.
    vars(headweight).update({name: getattr(headweight, name) for name in headweight.__all__})
    pdoc.render.configure(docformat="google", show_source=False)
    pdoc.pdoc(*MODULES, output_directory=Path(sys.argv[1]))
