"""Exports the camera and the characters of a shot for `proxyocc occlude`."""

from . import panel, settings

# Blender 4.2 and later read blender_manifest.toml instead.
bl_info = {
    "name": "proxyocc export",
    "description": "Export cameras and capsules for proxyocc occlude",
    "version": (0, 1, 0),
    "blender": (3, 4, 0),
    "location": "Properties > Output > proxyocc",
    "category": "Render",
}


def register() -> None:
    settings.register()
    panel.register()


def unregister() -> None:
    panel.unregister()
    settings.unregister()
