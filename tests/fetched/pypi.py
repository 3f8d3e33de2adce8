"""Packages from PyPI, kept apart from the tests' own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from .cache import cached

PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]


def unpacked(requirement):
    """The folder with the package's files alone."""

    def fetch(folder):
        options = ["--no-deps", "--no-compile", "--target", folder]
        subprocess.run([sys.executable, *PIP_INSTALL, *options, requirement], check=True)

    return cached("pypi", requirement, fetch)


def programs(requirement, interpreter=sys.executable):
    """The bin folder of a virtual environment that has it."""

    def fetch(folder):
        subprocess.run([interpreter, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/python", *PIP_INSTALL, requirement], check=True)

    return cached("venv", (requirement, str(interpreter)), fetch) / "bin"


def python(version):
    """That Python's path. The test is skipped on a machine without it."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for candidate in (Path(f"/usr/bin/python{version}"), *pyenv.glob(f"versions/{version}.*/bin/python{version}")):
        if candidate.exists():
            return candidate
    return pytest.skip(f"there is no Python {version}")
