"""Compiles every kernel and saves its machine code in the package. The wheel's build hook runs this module."""

import logging
import os
from tempfile import TemporaryDirectory

import numpy as np

import headweight
from headweight.base.jit import KERNELS, load_numba
from headweight.base.precompiled import save_machine_code
from headweight.base.settings import NeighborSettings, Settings
from headweight.local.session import open_session
from headweight.retrieval.exchange import ShardIndex
from headweight.retrieval.requests import encode_requests
from headweight.sample import SAMPLE
from headweight.server.search import build_text_buffer


def call_every_kernel() -> None:
    """Call each kernel in this process, with the argument types that the commands use."""
    load_numba()
    headweight.audit(SAMPLE, explain=True, workers=1)
    headweight.keywords(SAMPLE, workers=1)
    headweight.stories(SAMPLE, timeline=True, workers=1)
    headweight.match(SAMPLE, explain=True, workers=1)
    headweight.match(SAMPLE, one_to_one=True, workers=1)
    headweight.summarize(SAMPLE, lines=3, workers=1)
    for method in ("fitted", "hgs", "smart"):
        headweight.summarize(SAMPLE, method=method, workers=1)
    headweight.evaluate(SAMPLE, workers=1)
    session = open_session(SAMPLE, Settings(workers=1))
    corpus, settings = session.corpus, NeighborSettings()
    index = ShardIndex(corpus.shard, corpus.frequencies, settings)
    index.search_exhaustively(
        encode_requests(corpus.build_queries(session.blocks[0]), settings), settings.neighbor_count
    )
    build_text_buffer(["見出し"]).count_occurrences(["見出し"], np.ones(1, np.bool_))


def main() -> None:
    """Compile every kernel, and save its machine code in the package directory."""
    logging.disable()
    with TemporaryDirectory() as cache_directory:
        # Code for a generic CPU runs on every machine of its architecture, and so on any executor.
        os.environ.update(NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=cache_directory, XDG_CACHE_HOME=cache_directory)
        call_every_kernel()
        save_machine_code([dispatcher() for dispatcher in KERNELS.values()])


if __name__ == "__main__":
    main()
