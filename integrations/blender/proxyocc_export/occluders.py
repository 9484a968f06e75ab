"""Armatures and objects as capsules that follow them from frame to frame."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import bpy
from bpy.types import Depsgraph, LayerCollection, Object, Scene
from mathutils import Matrix, Vector

from .fit import Capsule, fit
from .overrides import evaluate_as_rendered, override
from .skin import Skin, armature_of, surface

SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}


class Occluder:
    """A character, with one capsule a bone, or a lone object, with one capsule."""

    def __init__(self, root: Object, instancers: tuple[Object, ...]) -> None:
        self.root, self.instancers = root, instancers
        self.name = "/".join(thing.name for thing in (*instancers, root))
        self.surfaces = [root]
        if root.type == "ARMATURE":
            skins = [o for o in bpy.data.objects if o.type in SURFACES and armature_of(o) == root]
            skins = [o for o in skins if o.users_collection]
            # Cages and stand-ins for the viewport count only where nothing else is rendered.
            self.surfaces = [o for o in skins if not o.hide_render or _blinks(o)] or skins
        # For each bone, or "" for the object: its capsule, and the inverse of its matrix then.
        self.parts: dict[str, tuple[Capsule, Matrix]] = {}

    def is_rendered(self, scene: Scene) -> bool:
        """Whether it shows in some frame of some view layer."""
        layers = [layer.layer_collection for layer in scene.view_layers if layer.use]
        shown = {thing for layer in layers for thing in _in_rendered_collections(layer)}
        placed = self.instancers[:1] or self.surfaces
        return any(o in shown and (not o.hide_render or _blinks(o)) for o in placed)

    def bind(self, depsgraph: Depsgraph, smallest: float) -> None:
        """Fits the capsules to the surfaces as they stand."""
        if self.root.type == "ARMATURE":
            skin = Skin(self.root)
            for thing in self.surfaces:
                skin.add(thing, depsgraph)
            skin.merge_small(smallest)
            capsules = {bone: fit(samples) for bone, samples in sorted(skin.patches.items())}
        elif self.root.type == "EMPTY":
            ball = Capsule(Vector(), Vector(), self.root.empty_display_size)
            self.parts = {"": (ball, Matrix.Identity(4))}
            return
        else:
            samples = [sample for sample, _ in surface(self.root, depsgraph)]
            capsules = {"": fit(samples)} if samples else {}
        self.parts = {
            bone: (capsule, self._matrix(bone, depsgraph).inverted_safe())
            for bone, capsule in capsules.items()
        }

    def capsules(self, depsgraph: Depsgraph) -> Iterator[tuple[str, Capsule]]:
        """The named capsules of the current frame, in world space."""
        if all(map(_has_left, self.surfaces)) or any(map(_has_left, self.instancers)):
            return
        if self.root.type in SURFACES and (
            not self.parts or self.root.is_modified(depsgraph.scene, "RENDER")
        ):
            self.bind(depsgraph, 0.0)
        placement = Matrix.Identity(4)
        for instancer in self.instancers:
            offset = Matrix.Translation(-instancer.instance_collection.instance_offset)
            placement = placement @ instancer.evaluated_get(depsgraph).matrix_world @ offset
        for bone, (capsule, unbind) in self.parts.items():
            moved = capsule.moved(placement @ self._matrix(bone, depsgraph) @ unbind)
            if moved.radius > 0:
                yield f"{self.name}/{bone}" if bone else self.name, moved

    def _matrix(self, bone: str, depsgraph: Depsgraph) -> Matrix:
        root = self.root.evaluated_get(depsgraph)
        return root.matrix_world @ root.pose.bones[bone].matrix if bone else root.matrix_world


def find(things: Iterable[Object], instancers: tuple[Object, ...] = ()) -> list[Occluder]:
    """The occluders that these objects stand for. A character's mesh stands for its armature."""
    things = list(things)
    widgets = {bone.custom_shape for o in things if o.pose for bone in o.pose.bones}
    found, roots = [], set()
    for thing in things:
        if thing.instance_type == "COLLECTION" and thing.instance_collection:
            found += find(thing.instance_collection.all_objects, (*instancers, thing))
        elif thing.type in SURFACES and thing not in widgets:
            roots.add(armature_of(thing) or thing)
        elif thing.type == "ARMATURE" or (
            thing.type == "EMPTY" and thing.empty_display_type == "SPHERE"
        ):
            roots.add(thing)
    found += [Occluder(root, instancers) for root in roots]
    return sorted(found, key=lambda occluder: occluder.name)


def bind(scene: Scene, occluders: list[Occluder], smallest: float, undo: ExitStack) -> None:
    """Fits all capsules in the rest pose. `undo` must last until the last frame is exported."""
    for occluder in occluders:
        for thing in (occluder.root, *occluder.surfaces, *occluder.instancers):
            evaluate_as_rendered(scene, thing, undo)
    with ExitStack() as resting:
        for armature in {o.root.data for o in occluders if o.root.type == "ARMATURE"}:
            override(armature, "pose_position", "REST", resting)
        # The shot's first frame, so that every chunk on a farm gets the same capsules.
        scene.frame_set(scene.frame_start)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        first: dict[Object, Occluder] = {}
        for occluder in occluders:
            if first.setdefault(occluder.root, occluder) is occluder:
                occluder.bind(depsgraph, smallest)
            occluder.parts = first[occluder.root].parts


def _in_rendered_collections(layer: LayerCollection) -> Iterator[Object]:
    if not layer.collection.hide_render:
        if not layer.exclude:
            yield from layer.collection.objects
        for child in layer.children:
            yield from _in_rendered_collections(child)


def _has_left(thing: Object) -> bool:
    """An object that is never rendered is a stand-in, and stays. One keyed out has left."""
    return bool(thing.hide_render) and _blinks(thing)


def _blinks(thing: Object) -> bool:
    """Whether an object's Show in Renders is animated."""
    data = thing.animation_data
    if data is None:
        return False
    curves = list(data.drivers)
    if data.action and hasattr(data, "action_slot"):
        strips = [strip for layer in data.action.layers for strip in layer.strips]
        bags = [strip.channelbag(data.action_slot) for strip in strips if data.action_slot]
        curves += [curve for bag in bags if bag for curve in bag.fcurves]
    elif data.action:
        curves += data.action.fcurves
    return any(curve.data_path == "hide_render" for curve in curves)
