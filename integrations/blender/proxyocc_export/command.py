"""The command line of `export.py`."""

import argparse
import re
import sys
from pathlib import Path

import bpy
from bpy.types import Object

from . import passes, settings, shot
from .errors import ExportError

EXAMPLE = "example: blender -b shot.blend -P export.py -- --output shot --frames 1-24 --render"
LAST_FRAME = 1_048_574  # Blender's own limit.


def main(arguments: list[str]) -> None:
    """Exports the open file's scene. Blender exits with 2 if that fails."""
    parser = argparse.ArgumentParser(prog="export.py", epilog=EXAMPLE)
    add = parser.add_argument
    add("--output", type=Path, metavar="DIR", help="the folder to write to (default: the panel's)")
    add("--frames", type=_frames, help="1-240, 1,5,9 or 1-240:2 (default: the scene's)")
    add("--occluders", nargs="+", metavar="NAME", help="armatures, objects or collections")
    add("--smallest", type=_percent, metavar="PERCENT", help="merge bones with less skin than this")
    add("--no-camera", action="store_true", help="export capsules alone")
    add("--render", action="store_true", help="switch on the passes and render capture.####.exr")
    options = parser.parse_args(arguments)

    settings.register()
    scene = bpy.context.scene
    if options.smallest is not None:
        scene.proxyocc_smallest = options.smallest
    try:
        folder = (options.output or shot.scene_folder(scene)).resolve()
        frames = options.frames or shot.scene_frames(scene)
        things = options.occluders and [o for name in options.occluders for o in _named(name)]
        if options.render:
            passes.set_up(scene)
        lines = shot.export(scene, folder, frames, things=things, with_camera=not options.no_camera)
        print(*lines, sep="\n", file=sys.stderr)
        if options.render:
            shot.render(scene, folder, frames)
    # Blender's operators raise RuntimeError.
    except (ExportError, OSError, RuntimeError) as error:
        parser.exit(2, f"error: {error}\n")


def _named(name: str) -> list[Object]:
    if name in bpy.data.objects:
        things = [bpy.data.objects[name]]
    elif name in bpy.data.collections:
        things = list(bpy.data.collections[name].all_objects)
    else:
        armatures = ", ".join(o.name for o in bpy.data.objects if o.type == "ARMATURE") or "none"
        raise ExportError(f"no object or collection is named {name!r}; armatures: {armatures}")
    return things


def _frames(text: str) -> list[int]:
    frames: set[int] = set()
    for item in text.split(","):
        match = re.fullmatch(r"(-?\d+)(?:-(-?\d+)(?::([1-9]\d*))?)?", item.strip())
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (1, 0)
        if match is None or not -LAST_FRAME <= first <= last <= LAST_FRAME:
            raise argparse.ArgumentTypeError(f"{item!r} is not a frame (7) or range (1-240:2)")
        frames.update(range(first, last + 1, int(match[3] or 1)))
    return sorted(frames)


def _percent(text: str) -> float:
    if not 0 <= float(text) <= 100:
        raise argparse.ArgumentTypeError("expected a percentage from 0 to 100")
    return float(text)
