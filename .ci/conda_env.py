"""A conda-forge environment on a machine with no conda: conda_env.py PREFIX PACKAGE..."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def create(prefix: str, *packages: str) -> None:
    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


asyncio.run(create(*sys.argv[1:]))
