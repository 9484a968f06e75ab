"""Writing the files of a shot, frame by frame."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy
from bpy.types import Object, Scene

from . import camera, occluders
from .errors import ExportError
from .overrides import evaluate_as_rendered, override


def scene_frames(scene: Scene) -> range:
    return range(scene.frame_start, scene.frame_end + 1, scene.frame_step)


def scene_folder(scene: Scene) -> Path:
    """The folder chosen in the panel."""
    if not scene.proxyocc_folder:
        raise ExportError("choose a folder to export to")
    if scene.proxyocc_folder.startswith("//") and not bpy.data.filepath:
        raise ExportError("the folder is relative to the .blend file; save it first")
    return Path(bpy.path.abspath(scene.proxyocc_folder))


def export(
    scene: Scene,
    folder: Path,
    frames: Sequence[int],
    *,
    things: Iterable[Object] | None = None,
    with_camera: bool = True,
) -> list[str]:
    """Writes each frame's camera and capsules, and returns a line on each occluder.

    Without `things`, the occluders are those chosen in the panel, or else every rendered character.
    """
    if things is None and scene.proxyocc_collection:
        things = scene.proxyocc_collection.all_objects
    if things is None:
        chosen = [o for o in occluders.find(scene.objects) if o.root.type == "ARMATURE"]
        chosen = [o for o in chosen if o.is_rendered(scene)]
    else:
        chosen = occluders.find(things)
    with ExitStack() as undo:
        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        for viewer in {scene.camera, *(m.camera for m in scene.timeline_markers)} - {None}:
            evaluate_as_rendered(scene, viewer, undo)
        occluders.bind(scene, chosen, scene.proxyocc_smallest / 100, undo)
        if not any(occluder.parts for occluder in chosen):
            raise ExportError(
                "nothing to make capsules of; choose an armature that deforms a mesh by vertex "
                "groups, a mesh, or a sphere empty"
            )
        for frame in frames:
            scene.frame_set(frame)
            depsgraph = bpy.context.evaluated_depsgraph_get()
            if with_camera:
                _write(folder / f"camera.{frame:04d}.json", camera.describe(scene, depsgraph))
            capsules = [
                {"name": name, "a": list(capsule.a), "b": list(capsule.b), "radius": capsule.radius}
                for occluder in chosen
                for name, capsule in occluder.capsules(depsgraph)
            ]
            _write(folder / f"capsules.{frame:04d}.json", {"capsules": capsules})
    return [f"{o.name}: {len(o.parts)} capsule{'s' * (len(o.parts) != 1)}" for o in chosen]


def render(scene: Scene, folder: Path, frames: Sequence[int]) -> None:
    """Renders each frame to `capture.####.exr`."""
    for frame in frames:
        scene.frame_set(frame)
        with _atomic(folder / f"capture.{frame:04d}.exr") as temporary, ExitStack() as undo:
            override(scene.render, "filepath", str(temporary), undo)
            override(scene.render, "use_file_extension", False, undo)
            bpy.ops.render.render(write_still=True)


def _write(path: Path, value: object) -> None:
    with _atomic(path) as temporary:
        temporary.write_text(json.dumps(value) + "\n", encoding="utf-8")


@contextmanager
def _atomic(path: Path) -> Iterator[Path]:
    """A hidden name to write to, which becomes `path` once the file is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".proxyocc-{uuid.uuid4().hex}.part")
    try:
        yield temporary
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
