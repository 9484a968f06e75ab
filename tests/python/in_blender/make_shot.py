"""Saves a shot: a leg of known size bends above a floor, and the camera moves.

Arguments: the .blend file, and Python statements that vary the scene.
"""

import sys
from math import pi

import bpy

path, variation = sys.argv[sys.argv.index("--") + 1 :]
bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
scene.frame_start, scene.frame_end = 1, 3
scene.render.engine = "CYCLES"
scene.cycles.samples, scene.cycles.use_denoising = 1, False
scene.render.resolution_x, scene.render.resolution_y = 128, 96
scene.render.resolution_percentage = 50
cast = bpy.data.collections.new("Cast")
scene.collection.children.link(cast)


def add(operator, name, collection=scene.collection, **options):
    operator(**options)
    thing = bpy.context.object
    thing.name = name
    thing.users_collection[0].objects.unlink(thing)
    collection.objects.link(thing)
    return thing


def key(owner, name, values):
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


add(bpy.ops.mesh.primitive_plane_add, "Floor", size=12)
add(bpy.ops.object.light_add, "Sun", type="SUN", rotation=(0.5, 0.3, 0)).data.energy = 4
camera = scene.camera = add(bpy.ops.object.camera_add, "Camera", rotation=(1.15, 0, 0.1))
key(camera, "location", {1: (0.4, -4, 2.4), 3: (0.9, -3.8, 2.3)})

# Like an imported rig: centimetres under a scaled armature, and bones that point anywhere.
rig = add(bpy.ops.object.armature_add, "Rig", cast)
bpy.context.view_layer.objects.active = rig
bpy.ops.object.mode_set(mode="EDIT")
rig.data.edit_bones.remove(rig.data.edit_bones[0])
for name, height, parent in ("thigh", 110, None), ("shin", 60, "thigh"), ("toe", 10, "shin"):
    bone = rig.data.edit_bones.new(name)
    bone.head, bone.tail = (0, 0, height), (0, 5, height)
    bone.parent = parent and rig.data.edit_bones[parent]
bpy.ops.object.mode_set(mode="OBJECT")

leg = add(bpy.ops.mesh.primitive_cube_add, "Leg", cast)
tubes = [("thigh", 12, 60, 110), ("shin", 8, 10, 60), ("toe", 1, 6, 10)]
pieces = []
for name, radius, low, high in tubes:
    size = {"radius": radius, "depth": high - low, "location": (0, 0, (low + high) / 2)}
    piece = add(bpy.ops.mesh.primitive_cylinder_add, name, end_fill_type="NOTHING", **size)
    piece.vertex_groups.new(name=name).add(range(len(piece.data.vertices)), 1, "REPLACE")
    pieces.append(piece)
leg.data.clear_geometry()
for piece in (*pieces, leg):
    piece.select_set(True)
bpy.context.view_layer.objects.active = leg
bpy.ops.object.join()
leg.modifiers.new("Armature", "ARMATURE").object = leg.parent = rig
rig.scale = (0.01,) * 3
key(rig, "location", {1: (0, 0, 0), 3: (0.5, 0, 0)})
rig.pose.bones["shin"].rotation_mode = "XYZ"
key(rig.pose.bones["shin"], "rotation_euler", {1: (0, 0, 0), 3: (pi / 2, 0, 0)})

exec(variation)
scene.frame_set(2)
bpy.ops.wm.save_as_mainfile(filepath=path)
