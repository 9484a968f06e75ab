"""The render settings that make a frame a capture."""

from bpy.types import Scene

from .errors import ExportError

LOSSLESS = {"NONE", "RLE", "ZIP", "ZIPS", "PIZ"}


def set_up(scene: Scene) -> None:
    """Switches on the needed passes, and multilayer EXR that keeps depth exact."""
    if scene.render.engine == "BLENDER_WORKBENCH":
        raise ExportError("Workbench has no Normal pass; render with Cycles or EEVEE")
    for layer in scene.view_layers:
        if layer.use:
            layer.use_pass_combined = layer.use_pass_z = layer.use_pass_normal = True
            layer.use_pass_diffuse_color = layer.use_pass_glossy_color = True
    image = scene.render.image_settings
    if hasattr(image, "media_type"):
        image.media_type = "MULTI_LAYER_IMAGE"
    image.file_format = "OPEN_EXR_MULTILAYER"
    image.color_depth = "32"
    if image.exr_codec not in LOSSLESS:
        image.exr_codec = "ZIP"
    square = scene.render.pixel_aspect_x == scene.render.pixel_aspect_y
    if hasattr(image, "use_exr_interleave") and not square:
        # Blender 5.0 fails to save such pixels with one part a pass.
        image.use_exr_interleave = True
