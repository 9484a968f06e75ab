"""Exact and signed fields of the sample meshes, against libigl."""

import json
import os

import igl
import numpy as np
import pytest


@pytest.mark.samples
@pytest.mark.parametrize("name", ["spot.obj", "stanford-bunny.obj"])
def test_magnitudes_and_signs(proxyocc, tmp_path, name):
    mesh = f"{os.environ['PROXYOCC_SAMPLES']}/meshes/{name}"
    options = ["--exact", "--signed", "--tight", "--json"]
    grid = json.loads(proxyocc("sdf", "build", mesh, "-o", "field.npy", *options).stdout)["grid"]
    field = np.load(tmp_path / "field.npy")
    voxels = np.indices(field.shape).reshape(3, -1)[::-1].T
    centres, values = (voxels + 0.5) * grid["voxel"] + grid["origin"], field.ravel()
    vertices, faces = igl.read_triangle_mesh(mesh)

    squared, _, _ = igl.point_mesh_squared_distance(centres, vertices, faces)
    assert np.abs(np.abs(values) - np.sqrt(squared)).max() < 0.001 * grid["voxel"]

    winding = igl.fast_winding_number(vertices, faces, centres)
    clear = (np.abs(winding - 0.5) > 0.1) & (np.abs(values) > 0.001 * grid["voxel"])
    assert clear.mean() > 0.99
    assert np.array_equal(values[clear] < 0, winding[clear] > 0.5)
