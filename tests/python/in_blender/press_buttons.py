"""Installs the add-on from a ZIP file, draws its panel and presses its buttons."""

import sys
from types import SimpleNamespace

import bpy

bpy.ops.preferences.addon_install(filepath=sys.argv[-1])
bpy.ops.preferences.addon_enable(module="proxyocc_export")
scene = bpy.context.scene


class Layout:
    """Blender draws nothing in the background, so this checks what the panel asks for."""

    def __init__(self):
        self.buttons = []

    def prop(self, owner, name):
        assert name in owner.bl_rna.properties

    def row(self):
        return self

    def operator(self, name, icon):
        icons = bpy.types.UILayout.bl_rna.functions["operator"].parameters["icon"].enum_items
        assert icon in icons
        self.buttons.append(getattr(bpy.ops.proxyocc, name.removeprefix("proxyocc.")))


def state():
    things = [(o.name, o.hide_viewport, len(o.users_collection)) for o in scene.objects]
    return scene.frame_current, bpy.data.objects["Rig"].data.pose_position, sorted(things)


layout = Layout()
bpy.types.RENDER_PT_proxyocc.draw(SimpleNamespace(layout=layout), bpy.context)
scene.proxyocc_collection = bpy.data.collections["Cast"]
before = state()
assert [press() for press in layout.buttons] == [{"FINISHED"}] * 2
assert state() == before
assert scene.view_layers[0].use_pass_normal
assert scene.render.image_settings.file_format == "OPEN_EXR_MULTILAYER"
bpy.ops.preferences.addon_disable(module="proxyocc_export")
assert not hasattr(bpy.types, "RENDER_PT_proxyocc")
