"""The scene's camera as proxyocc reads it."""

import struct

from bpy.types import Depsgraph, Scene
from mathutils import Matrix

from .errors import ExportError


def describe(scene: Scene, depsgraph: Depsgraph) -> dict[str, object]:
    """The camera of the current frame."""
    render = scene.render
    if scene.camera is None or scene.camera.type != "CAMERA":
        raise ExportError("the scene has no camera; choose one in the Scene properties")
    if render.use_multiview:
        raise ExportError("Stereoscopy is not supported; render each eye with its own camera")
    camera = scene.camera.evaluated_get(depsgraph)
    if camera.data.type not in {"PERSP", "ORTHO"}:
        raise ExportError(
            f"{camera.name} is neither perspective nor orthographic; switch on the Position "
            "pass, which needs no camera, and export with --no-camera"
        )
    width = render.resolution_x * render.resolution_percentage // 100
    height = render.resolution_y * render.resolution_percentage // 100
    # `angle_y` and the shift values depend on the sensor fit; this matrix has it all applied.
    projection = camera.calc_matrix_camera(
        depsgraph, x=width, y=height, scale_x=render.pixel_aspect_x, scale_y=render.pixel_aspect_y
    )
    if render.use_border and render.use_crop_to_border:
        projection = (
            _crop(0, render.border_min_x, render.border_max_x, width)
            @ _crop(1, render.border_min_y, render.border_max_y, height)
            @ projection
        )
    return {
        # Renderers ignore a camera's scale.
        "camera_to_world": [list(row) for row in camera.matrix_world.normalized()],
        "projection": [list(row) for row in projection],
        "near": camera.data.clip_start,
        "far": camera.data.clip_end,
        "depth": "planar",
    }


def _crop(axis: int, low: float, high: float, pixels: int) -> Matrix:
    """Stretches the render region over clip space, since a cropped file holds nothing else."""
    # Blender multiplies in single precision, and then rounds down.
    first, end = (int(struct.unpack("f", struct.pack("f", s * pixels))[0]) for s in (low, high))
    if end <= first:
        raise ExportError("the render region is empty; switch it off in the Output properties")
    crop = Matrix.Identity(4)
    crop[axis][axis] = pixels / (end - first)
    crop[axis][3] = (pixels - first - end) / (end - first)
    return crop
