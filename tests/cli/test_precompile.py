import subprocess
import sys

PROGRAM = """
import pkgutil, re
from importlib import import_module
from pathlib import Path

import headweight
from headweight.base.jit import KERNELS
from headweight.cli.precompile import call_every_kernel

for module in pkgutil.walk_packages(headweight.__path__, "headweight."):
    if re.search("^@compile_kernel", Path(module.module_finder.find_spec(module.name).origin).read_text(), re.M):
        import_module(module.name)
call_every_kernel()
print(len(KERNELS), *(name for name, dispatcher in KERNELS.items() if not dispatcher.cache_info().currsize))
"""


def test_the_build_compiles_every_kernel():
    count, *left_out = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split()
    assert int(count) > 30
    assert left_out == []
