"""The add-on in real Blender: `$BLENDER`, and the bpy module in `$BPY_PYTHON` if that is set."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from images import read_exr, write_exr

SCRIPTS = Path(__file__).parent / "in_blender"
ADD_ON = Path(__file__).parents[2] / "integrations/blender"
BLENDERS = {"blender": [os.environ.get("BLENDER", "blender"), "-b", "--python-exit-code", "1"]}
if "BPY_PYTHON" in os.environ:
    BLENDERS["bpy"] = [os.environ["BPY_PYTHON"], SCRIPTS / "as_blender.py"]
POSITION_PASS = "scene.view_layers[0].use_pass_position = True\n"


class Shot:
    def __init__(self, blender, folder):
        self.blender, self.folder = blender, folder

    def run(self, *arguments, code=0):
        preferences = str(self.folder / "preferences")
        env = os.environ | {"XDG_CONFIG_HOME": preferences, "PYTHONDONTWRITEBYTECODE": "1"}
        command = [*self.blender, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stderr

    def make(self, variation=""):
        self.run("-P", SCRIPTS / "make_shot.py", "--", self.folder / "shot.blend", variation)
        return self

    def export(self, *options, code=0):
        script = ["-P", ADD_ON / "export.py", "--", "--output", "shot é"]
        return self.run(self.folder / "shot.blend", *script, *options, code=code)

    def json(self, name, frame):
        return json.loads((self.folder / f"shot é/{name}.{frame:04d}.json").read_text())

    def capsules(self, frame):
        return {capsule["name"]: capsule for capsule in self.json("capsules", frame)["capsules"]}

    def capture(self, frame):
        return read_exr(self.folder / f"shot é/capture.{frame:04d}.exr")


@pytest.fixture(params=BLENDERS)
def shot(request, tmp_path):
    return Shot(BLENDERS[request.param], tmp_path)


def vectors(capture, name):
    return np.stack([capture[f"ViewLayer.{name}.{axis}"] for axis in "XYZ"], axis=-1).astype(float)


def assert_capsule(capsule, a, b, radius, slack=0.035):
    ends = np.array([capsule["a"], capsule["b"]])
    assert min(np.abs(ends - [a, b]).max(), np.abs(ends - [b, a]).max()) < slack, capsule
    assert capsule["radius"] == pytest.approx(radius, rel=0.06)


def sphere_visibility(points, normals, capsules):
    """The share of 2,048 evenly spread, cosine-weighted rays that miss each nearest sphere."""
    index = np.arange(2048) + 0.5
    out, turn = np.sqrt(index / 2048), index * np.pi * (3 - np.sqrt(5))
    rays = np.stack([out * np.cos(turn), out * np.sin(turn), np.sqrt(1 - out**2)])
    tangents = np.cross(normals, (0.6, 0.48, 0.64))
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    frames = np.stack([tangents, np.cross(normals, tangents), normals], axis=1)
    visibility = np.ones(len(points))
    for capsule in capsules:
        a, axis = np.array(capsule["a"]), np.subtract(capsule["b"], capsule["a"])
        offsets = a + ((points - a) @ axis / (axis @ axis)).clip(0, 1)[:, None] * axis - points
        tangent_length = np.sqrt(((offsets**2).sum(axis=1) - capsule["radius"] ** 2).clip(0))
        local = np.einsum("pij,pj->pi", frames, offsets)
        visibility *= (local @ rays < tangent_length[:, None]).mean(axis=1)
    return visibility


def test_a_shot_agrees_with_its_position_pass(shot, proxyocc, tmp_path):
    shot.make(POSITION_PASS).export("--render", "--frames", "1-3:2")
    # Without the Position pass, proxyocc must rely on depth and the exported camera.
    for frame in 1, 3:
        passes = {name: p for name, p in shot.capture(frame).items() if ".Position." not in name}
        write_exr(tmp_path / f"bare.{frame:04d}.exr", passes)
    inputs = ["--camera", "shot é/camera.####.json", "--capsules", "shot é/capsules.####.json"]
    proxyocc("occlude", "bare.####.exr", *inputs, "--visibility", "ao.####.exr")
    proxyocc("occlude", "shot é/capture.####.exr", *inputs, "-o", "final.####.exr")
    for frame in 1, 3:
        capture = shot.capture(frame)
        points, normals = vectors(capture, "Position"), vectors(capture, "Normal")
        floor = (capture["ViewLayer.Depth.Z"] < 100) & (np.abs(points[..., 2]) < 1e-3)
        expected = sphere_visibility(points[floor], normals[floor], shot.capsules(frame).values())
        assert floor.mean() > 0.5 and expected.min() < 0.97
        actual = read_exr(tmp_path / f"ao.{frame:04d}.exr")["Y"][floor]
        assert np.abs(actual - expected).max() < 0.01
        darker = read_exr(tmp_path / f"final.{frame:04d}.exr")["G"]
        assert (darker < 0.99 * capture["ViewLayer.Combined.G"]).any()


CAMERAS = {
    "portrait, shifted and scaled": "scene.render.resolution_x = 62; camera.scale = (2, 3, 4)\n"
    "camera.data.shift_x, camera.data.shift_y = 0.1, -0.15",
    "orthographic, with wide pixels": "camera.data.type = 'ORTHO'; scene.render.pixel_aspect_x = 2",
    "cropped": "r = scene.render; r.use_border = r.use_crop_to_border = True\n"
    "r.border_min_x, r.border_max_x, r.border_min_y, r.border_max_y = 0.3, 0.9, 0.1, 0.7",
    "cut to a hidden camera": "other = add(bpy.ops.object.camera_add, 'B', rotation=(1, 0, 0))\n"
    "key(other, 'location', {1: (0, -5, 3), 3: (1, -3, 2)}); other.hide_viewport = True\n"
    "scene.timeline_markers.new('a', frame=1).camera = camera\n"
    "scene.timeline_markers.new('b', frame=3).camera = other",
}


@pytest.mark.parametrize("variation", CAMERAS)
def test_the_camera_puts_each_position_on_its_pixel(shot, variation):
    narrow_filter = "scene.cycles.filter_width = 0.01\n"
    shot.make(POSITION_PASS + narrow_filter + CAMERAS[variation])
    shot.export("--render", "--frames", "3")
    capture, camera = shot.capture(3), shot.json("camera", 3)
    depth = capture["ViewLayer.Depth.Z"]
    rows, columns = np.nonzero(depth < 100)
    assert len(rows) > depth.size / 4
    world = np.c_[vectors(capture, "Position")[rows, columns], np.ones(len(rows))]
    view = np.linalg.inv(camera["camera_to_world"]) @ world.T
    clip = np.array(camera["projection"]) @ view
    height, width = depth.shape
    assert np.abs((1 + clip[0] / clip[3]) / 2 * width - columns - 0.5).max() < 0.02
    assert np.abs((1 - clip[1] / clip[3]) / 2 * height - rows - 0.5).max() < 0.02
    assert np.abs(-view[2] - depth[rows, columns]).max() < 1e-3


@pytest.mark.parametrize(
    "variation", ["", "leg.hide_viewport = rig.hide_viewport = cast.hide_viewport = True"]
)
def test_capsules_have_the_size_of_the_skin_and_follow_the_bones(shot, variation):
    shot.make(variation).export()
    assert shot.capsules(1).keys() == {"Rig/thigh", "Rig/shin"}
    assert_capsule(shot.capsules(1)["Rig/thigh"], (0, 0, 0.6), (0, 0, 1.1), 0.12)
    assert_capsule(shot.capsules(3)["Rig/thigh"], (0.5, 0, 0.6), (0.5, 0, 1.1), 0.12)
    assert_capsule(shot.capsules(3)["Rig/shin"], (0.5, 0, 0.6), (0.5, 0.46, 0.6), 0.08)
    whole = shot.capsules(3)
    shot.export("--frames", "3", "--smallest", "0")
    assert shot.capsules(3)["Rig/toe"]["radius"] == pytest.approx(0.01, rel=0.06)
    assert shot.capsules(3)["Rig/thigh"] == whole["Rig/thigh"]


def test_objects_instances_and_exits(shot):
    shot.make("""
ball = add(bpy.ops.mesh.primitive_uv_sphere_add, "Ball", radius=0.5, location=(2, 0, 1))
key(ball, "scale", {1: (1, 1, 1), 3: (2, 2, 2)})
key(ball, "hide_render", {1: False, 2: True, 3: False})
add(bpy.ops.object.empty_add, "Orb", type="SPHERE", radius=0.25, location=(0, 3, 0))
twin = add(bpy.ops.object.empty_add, "Twin", location=(0, 5, 0))
twin.instance_type, twin.instance_collection = "COLLECTION", cast
helmet = add(bpy.ops.mesh.primitive_uv_sphere_add, "Helmet", cast, radius=20)
helmet.parent, helmet.parent_type, helmet.parent_bone = rig, "BONE", "toe"
""").export("--occluders", "Ball", "Orb", "Twin")
    assert_capsule(shot.capsules(1)["Ball"], (2, 0, 1), (2, 0, 1), 0.5)
    assert "Ball" not in shot.capsules(2)
    last = shot.capsules(3)
    assert_capsule(last["Ball"], (2, 0, 1), (2, 0, 1), 1, slack=0.07)
    assert_capsule(last["Orb"], (0, 3, 0), (0, 3, 0), 0.25)
    assert_capsule(last["Twin/Rig/thigh"], (0.5, 5, 0.6), (0.5, 5, 1.1), 0.12)
    assert_capsule(last["Twin/Rig/toe"], (0.5, 5.5, 0.65), (0.5, 5.5, 0.65), 0.2)


def test_faults_are_named(shot):
    shot.make("camera.data.type = 'PANO'")
    assert "armatures: Rig" in shot.export("--occluders", "Rigg", code=2)
    assert "nothing to make capsules of" in shot.export("--occluders", "Sun", code=2)
    assert "--no-camera" in shot.export(code=2)
    shot.export("--no-camera")
    assert len(shot.capsules(2)) == 2


def test_the_installed_panel_exports_and_leaves_the_scene_as_it_was(shot, tmp_path):
    archive = shutil.make_archive(tmp_path / "add-on", "zip", ADD_ON, "proxyocc_export")
    shot.make("leg.hide_viewport = True")
    shot.run(tmp_path / "shot.blend", "-P", SCRIPTS / "press_buttons.py", "--", archive)
    written = sorted(path.name for path in (tmp_path / "proxyocc").iterdir())
    assert written == [f"{name}.000{i}.json" for name in ("camera", "capsules") for i in (1, 2, 3)]
