"""Every field format, opened by a reader that is not ours, against the formula of a box."""

import json
import struct
import subprocess
from pathlib import Path

import nrrd
import numpy as np
import OpenEXR
import pytest

BOX = Path(__file__).parents[2] / "fixtures/fields/box.json"
CENTRE, HALF_SIZE = np.array([0.1, 3.2, 5.4]), np.array([0.4, 0.7, 1.1])
ORIGIN, VOXEL, DIMS = [-1.5, 1.0, 1.0], 0.125, [24, 40, 56]
BOTH_PRECISIONS = pytest.mark.parametrize("half", [False, True])


@pytest.fixture(scope="module")
def stored(binary, tmp_path_factory):
    path = tmp_path_factory.mktemp("exports") / "box.ktx2"
    options = ["--bounds=-1.5,1,1,1.5,6,8", "--resolution=56", "--exact", "--signed"]
    subprocess.run([binary, "sdf", "build", BOX, "-o", path, *options], check=True)
    return path


@pytest.fixture
def export(proxyocc, stored, tmp_path):
    def run(extension, half=False, source=stored):
        path = tmp_path / f"export.{extension}"
        proxyocc("sdf", "export", source, "-o", path, *["--half"] * half)
        return path

    return run


def sidecar(path):
    return json.loads(Path(f"{path}.json").read_text())


def float_type(half):
    return np.dtype("<f2" if half else "<f4")


def assert_is_the_box(values, grid, half=False):
    """`values` is indexed [z, y, x]."""
    assert grid == {"origin": ORIGIN, "voxel": VOXEL, "dims": DIMS}
    assert (values.dtype, values.shape) == (float_type(half), (56, 40, 24))
    points = ORIGIN + (np.stack(np.indices(values.shape)[::-1], axis=-1) + 0.5) * VOXEL
    beyond = np.abs(points - CENTRE) - HALF_SIZE
    truth = np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0)
    np.testing.assert_allclose(values, truth, atol=0.001 * VOXEL, rtol=2**-11 * half)


@BOTH_PRECISIONS
def test_npy(export, half):
    path = export("npy", half)
    assert_is_the_box(np.load(path), sidecar(path)["grid"], half)


def test_an_array_saved_by_numpy_is_read(export, stored):
    path = export("npy")
    np.save(path, np.load(path).astype(np.float64))
    assert export("ktx2", source=path).read_bytes() == stored.read_bytes()


def test_nrrd(export):
    values, header = nrrd.read(str(export("nrrd")), index_order="C")
    np.testing.assert_array_equal(header["space directions"], np.eye(3) * VOXEL)
    corner = (header["space origin"] - VOXEL / 2).tolist()
    assert_is_the_box(values, {"origin": corner, "voxel": VOXEL, "dims": list(header["sizes"])})


@BOTH_PRECISIONS
def test_exr_atlas(export, half):
    path = export("exr", half)
    assert sidecar(path)["atlas"] == {"columns": 8, "rows": 7}
    pixels = OpenEXR.File(str(path)).channels()["Y"].pixels
    values = pixels.reshape(7, 40, 8, 24).transpose(0, 2, 1, 3).reshape(56, 40, 24)
    assert_is_the_box(values, sidecar(path)["grid"], half)


def test_an_atlas_too_wide_for_one_row_repeats_its_last_slice(export, tmp_path):
    values = np.arange(19 * 2 * 1000, dtype="<f4").reshape(19, 2, 1000)
    np.save(tmp_path / "wide.npy", values)
    grid = {"origin": ORIGIN, "voxel": VOXEL, "dims": [1000, 2, 19]}
    (tmp_path / "wide.npy.json").write_text(json.dumps({"version": 1, "grid": grid}))
    path = export("exr", source=tmp_path / "wide.npy")
    assert sidecar(path)["atlas"] == {"columns": 5, "rows": 4}
    tiles = OpenEXR.File(str(path)).channels()["Y"].pixels.reshape(4, 2, 5, 1000)
    tiles = tiles.transpose(0, 2, 1, 3).reshape(20, 2, 1000)
    np.testing.assert_array_equal(tiles, values[[*range(19), 18]])


@BOTH_PRECISIONS
def test_dds(export, half):
    """By the layout of DDS_HEADER and DDS_HEADER_DXT10, with the fields that Godot reads."""
    path = export("dds", half)
    data = path.read_bytes()
    magic, size, flags, height, width, pitch, depth, levels = struct.unpack_from("<4s7I", data)
    assert (magic, size, levels, pitch) == (b"DDS ", 124, 1, 24 * float_type(half).itemsize)
    has_depth, has_fourcc, is_volume, texture_3d = 0x800000, 4, 0x200000, 4
    assert flags & has_depth
    assert struct.unpack_from("<I4s", data, 80) == (has_fourcc, b"DX10")
    assert struct.unpack_from("<I", data, 112) == (is_volume,)
    assert struct.unpack_from("<4I", data, 128) == (54 if half else 41, texture_3d, 0, 1)
    values = np.frombuffer(data[148:], float_type(half)).reshape(depth, height, width)
    assert_is_the_box(values, sidecar(path)["grid"], half)


def test_vf(export):
    """As Unity's importer reads it."""
    path = export("vf")
    data = path.read_bytes()
    magic, width, height, depth = struct.unpack_from("<4s3H", data)
    assert magic == b"VF_F"
    values = np.frombuffer(data[10:], "<f4").reshape(depth, height, width)
    assert_is_the_box(values, sidecar(path)["grid"])


@BOTH_PRECISIONS
def test_ktx2_by_the_specification(export, half):
    data = export("ktx2", half).read_bytes()
    assert data[:12] == b"\xabKTX 20\xbb\r\n\x1a\n"
    vk_format, size = (76, 2) if half else (100, 4)
    assert struct.unpack_from("<9I", data, 12) == (vk_format, size, *DIMS, 0, 1, 1, 0)
    start, length = struct.unpack_from("<2Q", data, 80)
    assert start + length == len(data)
    description = json.loads(data[:start].split(b"proxyocc:field\0")[1].rstrip(b"\0"))
    values = np.frombuffer(data[start:], float_type(half)).reshape(DIMS[::-1])
    assert_is_the_box(values, description["grid"], half)


@pytest.mark.khronos
@BOTH_PRECISIONS
def test_ktx2_with_the_khronos_library(export, half):
    import pyktx

    texture = pyktx.KtxTexture2.create_from_named_file(str(export("ktx2", half)))
    shape = (texture.base_depth, texture.base_height, texture.base_width)
    values = np.frombuffer(texture.data(), float_type(half)).reshape(shape)
    description = json.loads(bytes(texture.kv_data.find_value("proxyocc:field")).rstrip(b"\0"))
    assert_is_the_box(values, description["grid"], half)


@pytest.mark.khronos
@BOTH_PRECISIONS
def test_ktx2_with_the_khronos_validator(export, half):
    command = ["ktx", "validate", "--format", "json", export("ktx2", half)]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert report["valid"]
    assert all("proxyocc:field" in message["details"] for message in report["messages"])
