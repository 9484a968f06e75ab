"""Changes to the scene that last only as long as an export."""

from contextlib import ExitStack

from bpy.types import Object, Scene


def override(owner: object, name: str, value: object, undo: ExitStack) -> None:
    """Sets a property until `undo` closes."""
    if getattr(owner, name) != value:
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)


def evaluate_as_rendered(scene: Scene, thing: Object, undo: ExitStack) -> None:
    """Scripts see the viewport's scene, in which a disabled object stands still."""
    override(thing, "hide_viewport", False, undo)
    for modifier in thing.modifiers:
        override(modifier, "show_viewport", modifier.show_render, undo)
    # Its own collection may be disabled or excluded.
    if thing not in scene.collection.objects.values():
        scene.collection.objects.link(thing)
        undo.callback(scene.collection.objects.unlink, thing)
