"""The panel in the Output properties, and its two buttons."""

import bpy
from bpy.types import Context, Operator, Panel

from . import passes, shot
from .errors import ExportError


class SetUpPasses(Operator):
    """Switch on the passes that proxyocc reads, and set the output to multilayer EXR"""

    bl_idname = "proxyocc.set_up_passes"
    bl_label = "Set Up Passes"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    def execute(self, context: Context) -> set[str]:
        try:
            passes.set_up(context.scene)
        except ExportError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, "Passes are on, and the output is 32-bit multilayer EXR")
        return {"FINISHED"}


class ExportShot(Operator):
    """Write the camera and the capsules of every frame"""

    bl_idname = "proxyocc.export_shot"
    bl_label = "Export Shot"

    def execute(self, context: Context) -> set[str]:
        scene = context.scene
        try:
            folder = shot.scene_folder(scene)
            lines = shot.export(scene, folder, shot.scene_frames(scene))
        except (ExportError, OSError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Exported to {folder}. {'; '.join(lines)}")
        return {"FINISHED"}


class ShotPanel(Panel):
    bl_idname = "RENDER_PT_proxyocc"
    bl_label = "proxyocc"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "output"

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.use_property_decorate = False
        for name in "proxyocc_collection", "proxyocc_smallest", "proxyocc_folder":
            self.layout.prop(context.scene, name)
        row = self.layout.row()
        row.operator(SetUpPasses.bl_idname, icon="RENDERLAYERS")
        row.operator(ExportShot.bl_idname, icon="EXPORT")


register, unregister = bpy.utils.register_classes_factory((SetUpPasses, ExportShot, ShotPanel))
