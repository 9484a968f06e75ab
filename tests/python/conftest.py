import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def binary():
    """The binary under test."""
    return str(Path(os.environ["PROXYOCC"]).resolve())


@pytest.fixture
def proxyocc(binary, tmp_path):
    """Runs the binary in the test's folder, and checks its exit code."""

    def run(*arguments, code=0):
        command = [binary, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run
