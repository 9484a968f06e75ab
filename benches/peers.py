"""The benchmark's Python peers, and a stopwatch for whole commands. Each prints numbers."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path


def cupy_transform(field: str, voxel: str) -> None:
    """Prints the milliseconds of CuPy's distance transform, from an occupancy grid on the card."""
    import cupy
    import numpy
    from cupyx.profiler import benchmark
    from cupyx.scipy.ndimage import distance_transform_edt

    empty = cupy.asarray(numpy.load(field) > 0.87 * float(voxel))
    timed = benchmark(distance_transform_edt, (empty,), {"float64_distances": False}, n_repeat=21)
    print(statistics.median(timed.gpu_times[0]) * 1e3)


def open3d_field(mesh: str, resolution: str, output: str) -> None:
    """Writes Open3D's distances on the grid that `sdf build` would choose."""
    import numpy
    import open3d

    triangles = open3d.t.geometry.TriangleMesh.from_legacy(open3d.io.read_triangle_mesh(Path(mesh)))
    low, high = triangles.get_min_bound().numpy(), triangles.get_max_bound().numpy()
    side = int(resolution)
    steps = ((numpy.arange(side) + 0.5) / side - 0.5) * 1.1 * (high - low).max()
    z, y, x = numpy.meshgrid(steps, steps, steps, indexing="ij")
    points = (numpy.stack([x, y, z], axis=-1) + (low + high) / 2).astype(numpy.float32)
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(triangles)
    numpy.save(output, scene.compute_distance(points).numpy())


def measure(*command: str) -> None:
    """Prints the milliseconds and the peak megabytes of a command that must succeed."""
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    print((time.perf_counter() - started) * 1e3, usage.ru_maxrss / 1e3)


if __name__ == "__main__":
    job, *arguments = sys.argv[1:]
    if job == "cupy":
        cupy_transform(*arguments)
    elif job == "open3d":
        open3d_field(*arguments)
    else:
        measure(*arguments)
