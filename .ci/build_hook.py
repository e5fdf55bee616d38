"""Compiles the kernels into the package when a wheel is built, editable or not."""

import subprocess
import sys

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        subprocess.run([sys.executable, "-m", "headweight.cli.precompile"], cwd=self.root, check=True)
        # The machine code is specific to one Python version and platform, so the wheel's tag must name both.
        build_data.update(pure_python=False, infer_tag=True)
