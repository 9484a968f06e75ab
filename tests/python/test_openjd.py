"""The job template, run by the Open Job Description reference implementation."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from images import read_exr, write_exr

TEMPLATE = Path(__file__).parents[2] / "integrations/openjd/occlude.yaml"
SHOT, OUTPUT = "shot é; $(one)", "final 'cut'"


@pytest.fixture
def start(binary, tmp_path):
    """Starts the job on a white floor seen from above. In frame n a ball hangs n + 1 above it."""
    ones, zeros = np.ones((9, 9), np.float32), np.zeros((9, 9), np.float32)
    white = dict.fromkeys(["R", "G", "B", "albedo.R", "albedo.G", "albedo.B", "N.Z"], ones)
    camera = {"position": [0, 0, 1], "target": [0, 0, 0], "up": [0, 1, 0]}
    for frame in range(1, 8):
        planes = white | {"Z": ones, "N.X": zeros, "N.Y": zeros}
        write_exr(tmp_path / SHOT / f"capture.{frame:04d}.exr", planes)
        ball = {"a": [0, 0, frame + 1], "b": [0, 0, frame + 1], "radius": 1}
        files = {
            "camera": camera | {"ortho_height": 2, "depth": "planar"},
            "capsules": {"capsules": [ball]},
        }
        for name, value in files.items():
            (tmp_path / SHOT / f"{name}.{frame:04d}.json").write_text(json.dumps(value))

    def start(**parameters):
        folders = {"ShotDir": tmp_path / SHOT, "OutputDir": tmp_path / OUTPUT}
        command = [sys.executable, "-m", "openjd", "run", TEMPLATE, "--step", "Occlude"]
        for name, value in (folders | parameters | {"Executable": binary}).items():
            command += ["-p", f"{name}={value}"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    return start


def finish(job, code=0):
    log = job.communicate()[0]
    assert job.returncode == code, log
    return log


def assert_frames(folder, frames):
    assert sorted(path.name for path in folder.iterdir()) == [f"frame.{f:04d}.exr" for f in frames]
    for frame in frames:
        centre = read_exr(folder / f"frame.{frame:04d}.exr")["G"][4, 4]
        assert centre == pytest.approx(1 - 1 / (frame + 1) ** 2, abs=0.002)


def test_a_range_is_split_into_chunks(start, tmp_path):
    log = finish(start(Frames="1-3,4-6:2,7", ChunkSize=2))
    assert "Chunks run: 3" in log
    assert_frames(tmp_path / OUTPUT, [1, 2, 3, 4, 6, 7])


def test_jobs_may_share_frames_and_a_folder(start, tmp_path):
    for job in [start(Frames="1-7"), start(Frames="1-7"), start(Frames="1-7:2")]:
        finish(job)
    assert_frames(tmp_path / OUTPUT, range(1, 8))


def test_a_bad_frame_fails_its_task(start, tmp_path):
    (tmp_path / SHOT / "capture.0002.exr").write_text("")
    assert "capture.0002.exr" in finish(start(Frames="1-3"), code=1)
    assert_frames(tmp_path / OUTPUT, [1, 3])
