"""Gives the bpy module Blender's command line: [FILE.blend] -P SCRIPT -- ARGUMENTS."""

import runpy
import sys

import bpy

own = sys.argv[: sys.argv.index("--")]
for argument in own:
    if argument.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=argument)
runpy.run_path(own[own.index("-P") + 1], run_name="__main__")
