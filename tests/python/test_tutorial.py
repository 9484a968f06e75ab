"""The commands of the tutorial, as they stand on its page."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
from images import read_exr

ROOT = Path(__file__).parents[2]


def test_the_tutorial_runs_and_ends_as_it_says(binary, proxyocc, tmp_path):
    for folder in "fixtures", "integrations":
        (tmp_path / folder).symlink_to(ROOT / folder)
    page = (ROOT / "docs/tutorial.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    path = os.pathsep.join([str(Path(binary).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "46 passed, 2 failed"), done

    # The add-on's capsules and those of `capsules fit` are fitted by different code.
    shot, shadows = "tutorial/shot", []
    for source in shot, "tutorial/walker":
        inputs = ["--camera", f"{shot}/camera.0030.json", "--capsules"]
        inputs += [f"{source}/capsules.0030.json", "--visibility", "ao.exr"]
        proxyocc("occlude", f"{shot}/capture.0030.exr", *inputs)
        shadows.append(1 - read_exr(tmp_path / "ao.exr")["Y"].ravel())
    assert np.abs(shadows[0] - shadows[1]).sum() < 0.25 * shadows[1].sum()
