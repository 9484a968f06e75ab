"""The choices that are saved with a scene."""

import bpy
from bpy.props import FloatProperty, PointerProperty, StringProperty
from bpy.types import Scene


def register() -> None:
    Scene.proxyocc_collection = PointerProperty(
        name="Occluders",
        description="The armatures and objects that become capsules; if empty, every character",
        type=bpy.types.Collection,
    )
    Scene.proxyocc_smallest = FloatProperty(
        name="Smallest Part",
        description="A bone with less than this share of a character's skin joins a neighbour",
        subtype="PERCENTAGE",
        default=1.0,
        min=0.0,
        max=100.0,
    )
    relative = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
    Scene.proxyocc_folder = StringProperty(
        name="Folder",
        description="Where camera.####.json and capsules.####.json go",
        subtype="DIR_PATH",
        default="//proxyocc/",
        options=relative,
    )


def unregister() -> None:
    del Scene.proxyocc_collection, Scene.proxyocc_smallest, Scene.proxyocc_folder
