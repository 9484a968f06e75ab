specificationVersion: jobtemplate-2023-09
extensions: [TASK_CHUNKING]
name: "proxyocc occlude"
description: Adds capsule occlusion to a rendered shot, in chunks of frames.

parameterDefinitions:
  - name: ShotDir
    description: The folder that holds the captures, cameras and capsules.
    type: PATH
    objectType: DIRECTORY
    dataFlow: IN
  - name: OutputDir
    description: The folder for the finished frames. All chunks share it.
    type: PATH
    objectType: DIRECTORY
    dataFlow: OUT
  - name: Frames
    description: The frames, as 1-240, 1,5,9 or 1-240:2.
    type: STRING
  - name: ChunkSize
    description: Frames in one task. Each task opens the GPU once.
    type: INT
    minValue: 1
    default: 50
  - name: Capture
    description: The captures, inside ShotDir.
    type: STRING
    default: "capture.####.exr"
  - name: Camera
    description: The cameras, inside ShotDir. A name without a frame number serves every frame.
    type: STRING
    default: "camera.####.json"
  - name: Capsules
    description: The capsules, inside ShotDir.
    type: STRING
    default: "capsules.####.json"
  - name: Output
    description: The finished frames, inside OutputDir.
    type: STRING
    default: "frame.####.exr"
  - name: Strength
    description: 0 changes nothing, and 1 is full occlusion.
    type: FLOAT
    minValue: 0
    default: 1
  - name: FullLight
    description: The light level of a fully lit surface, or auto to measure the shot's first frame.
    type: STRING
    default: "1"
  - name: Executable
    description: The proxyocc binary on the workers.
    type: STRING
    default: proxyocc

steps:
  - name: Occlude
    parameterSpace:
      taskParameterDefinitions:
        - name: Frame
          type: CHUNK[INT]
          range: "{{Param.Frames}}"
          chunks:
            defaultTaskCount: "{{Param.ChunkSize}}"
            rangeConstraint: NONCONTIGUOUS
    script:
      actions:
        # No shell stands between the parameters and the binary, so any path is safe.
        onRun:
          command: "{{Param.Executable}}"
          args:
            - occlude
            - "{{Param.ShotDir}}/{{Param.Capture}}"
            - "--camera={{Param.ShotDir}}/{{Param.Camera}}"
            - "--capsules={{Param.ShotDir}}/{{Param.Capsules}}"
            - "--frames={{Task.Param.Frame}}"
            - "--strength={{Param.Strength}}"
            - "--full-light={{Param.FullLight}}"
            - "-o"
            - "{{Param.OutputDir}}/{{Param.Output}}"
