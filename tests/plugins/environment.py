"""A new virtual environment that real wheels are installed in, without any registry."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import textwrap
import venv
from importlib import metadata
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from uv import find_uv_bin

ROOT = Path(__file__).parents[2]


def build_wheel(project, into):
    (wheel,) = WheelBuilder(str(project)).build(directory=str(into), versions=["standard"])
    return Path(wheel)


class Environment:
    def __init__(self, folder):
        self.folder, self.work = folder, folder / "work"
        venv.create(folder, symlinks=True)
        self.work.mkdir()
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
        self.python = folder / "bin" / Path(sys.executable).name
        self.added = []
        """The distributions that `install` has added."""

    def borrow(self, *requirements):
        """Link packages and all they require from the environment that the tests run in."""
        for requirement in map(Requirement, requirements):
            if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
                continue
            distribution = metadata.distribution(requirement.name)
            for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
                if (self.site / top).exists():
                    continue
                if top.endswith(".dist-info"):  # uv doesn't see one that is a link.
                    shutil.copytree(distribution.locate_file(top), self.site / top)
                else:
                    (self.site / top).symlink_to(distribution.locate_file(top))
            self.borrow(*distribution.requires or ())

    def uv(self, action, *arguments):
        command = [find_uv_bin(), "pip", action, "--python", self.python, *arguments]
        options = ["--quiet", "--offline", "--no-cache", "--no-config"]
        done = subprocess.run([*command, *options], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def install(self, *wheels):
        """With no index to ask, a wheel that needs anything more doesn't install."""
        self.uv("install", "--no-index", *wheels)
        self.added += [wheel.name.partition("-")[0] for wheel in wheels]

    def run(self, *command, cwd=None, **variables):
        """Run one of the environment's programs, out of sight of the source tree."""
        return subprocess.run(
            [self.folder / "bin" / command[0], *command[1:]],
            cwd=cwd or self.work,
            env=self._variables() | variables,
            capture_output=True,
            text=True,
            timeout=300,  # A deadlock must fail, not hang.
        )

    def shell(self, line, cwd):
        """What a line prints in a shell where the environment is active."""
        command = ["sh", "-c", f"exec 2>&1; {line}"]
        variables = self._variables()
        return subprocess.run(
            command, cwd=cwd, env=variables, capture_output=True, text=True
        ).stdout

    def _variables(self):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PYTEST"))}
        return inherited | {"PATH": f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}

    def evaluate(self, code, **variables):
        """Run a script that has `dragoman` imported, and return what it leaves in `result`."""
        script = f"import dragoman, json, sys\n{textwrap.dedent(code)}\nprint(json.dumps(result))"
        done = self.run("python", "-c", script, **variables)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])
