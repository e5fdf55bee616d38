import os
import subprocess
import sys
import tempfile

import pytest

PROGRAM = """
from pathlib import Path

from headweight.base import jit, precompiled
from helper import scale_value

precompiled.MACHINE_CODE_DIRECTORY = Path(__file__).with_name("code")

@jit.compile_kernel
def double_value(value):
    return 2 * scale_value(value)

print(double_value(1))
dispatcher = jit.KERNELS["__main__.double_value"]()
"""
HELPER = """
from headweight.base.jit import register_jit_helper
FACTOR = 3

@register_jit_helper
def scale_value(value):
    return value * FACTOR
"""
PRINT_COMPILATION_COUNT = "print(len(dispatcher.stats.cache_misses))\n"


def run_program(directory, epilogue="", helper=HELPER, **environment):
    """Run `PROGRAM` followed by `epilogue`. Return the words of its standard output, and its standard error."""
    for name, content in {"program.py": PROGRAM + epilogue, "helper.py": helper}.items():
        path = directory / name
        if not path.exists() or path.read_text() != content:  # numba's cache watches the modification time.
            path.write_text(content)
    command = [sys.executable, directory / "program.py"]
    result = subprocess.run(command, text=True, capture_output=True, check=True, env=os.environ | environment)
    return result.stdout.split(), result.stderr


@pytest.mark.parametrize(("old", "new", "expected"), [("= 3", "= 50", "100"), ("value * F", "value + 0 + F", "8")])
def test_a_cached_kernel_follows_a_change_in_another_file(tmp_path, old, new, expected):
    assert run_program(tmp_path, PRINT_COMPILATION_COUNT) == (["6", "1"], "")
    assert run_program(tmp_path, PRINT_COMPILATION_COUNT) == (["6", "0"], "")
    assert run_program(tmp_path, PRINT_COMPILATION_COUNT, HELPER.replace(old, new)) == ([expected, "1"], "")


def test_machine_code_runs_without_compiling_and_never_outlives_an_edit(tmp_path):
    def run_without_cache(*arguments):
        return run_program(tmp_path, *arguments, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=tmp_path))[0]

    assert run_without_cache("precompiled.save_machine_code([dispatcher])") == ["6"]
    new_signature = f"{PRINT_COMPILATION_COUNT}print(double_value(0.5))\n{PRINT_COMPILATION_COUNT}"
    assert run_without_cache(new_signature) == ["6", "0", "3.0", "1"]
    assert run_without_cache(PRINT_COMPILATION_COUNT, HELPER.replace("= 3", "= 50")) == ["100", "1"]


def test_machine_code_for_another_numba_is_reported_once(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "double_value_0.cpython-311.so.numba0.1.0.numpy2.pickle").write_bytes(b"")
    printed, errors = run_program(tmp_path, "jit.load_numba()")  # a second kernel
    assert printed == ["6"]
    assert errors.count("built for cpython-311.so.numba0.1.0") == 1


def test_kernels_stay_compiled_when_the_jit_is_disabled(tmp_path):
    # Interpreted, this int32 product would wrap around.
    epilogue = "import numba, numpy\nprint(double_value(numpy.int32(2**30)), numba.config.DISABLE_JIT)"
    assert run_program(tmp_path, epilogue, NUMBA_DISABLE_JIT="1")[0] == ["6", str(6 * 2**30), "1"]
