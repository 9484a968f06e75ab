"""Stages the tutorial's shot: blender -b -P example_shot.py -- CHARACTER.glb SHOT.blend

The character casts no shadow, as in a game whose ambient light knows nothing of it.
"""

import sys
from pathlib import Path

import bpy
import numpy
from mathutils import Vector

# Blender 3.4's glTF importer uses an alias that NumPy 1.24 dropped.
vars(numpy).setdefault("bool", bool)

character, shot = (str(Path(name).resolve()) for name in sys.argv[sys.argv.index("--") + 1 :])
bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
bpy.ops.import_scene.gltf(filepath=character)
for thing in scene.objects:
    thing.visible_shadow = thing.visible_diffuse = False

bpy.ops.mesh.primitive_plane_add(size=100)
scene.world = bpy.data.worlds.new("Overcast")
scene.world.use_nodes = True
scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (1, 1, 1, 1)
eye, target = Vector((4.2, -3.0, 2.4)), Vector((0, 0, 0.7))
bpy.ops.object.camera_add(location=eye, rotation=(target - eye).to_track_quat("-Z", "Y").to_euler())
scene.camera = bpy.context.object
scene.camera.data.lens = 40

scene.frame_start, scene.frame_end = 1, 48
scene.render.resolution_x, scene.render.resolution_y = 480, 270
scene.render.engine = "CYCLES"
scene.cycles.samples, scene.cycles.use_denoising = 8, False
bpy.ops.wm.save_as_mainfile(filepath=shot)
