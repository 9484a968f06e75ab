"""EXR files through the reference library."""

import numpy as np
import OpenEXR


def write_exr(path, channels, **header):
    path.parent.mkdir(parents=True, exist_ok=True)
    planes = {name: np.ascontiguousarray(plane) for name, plane in channels.items()}
    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION, **header}, planes).write(str(path))


def read_exr(path):
    """Every channel of every part, by name."""
    with OpenEXR.File(str(path), separate_channels=True) as file:
        return {name: c.pixels.copy() for part in file.parts for name, c in part.channels.items()}


def rgb(pixels):
    return {name: pixels[..., lane] for lane, name in enumerate("RGB")}


def picture(peak=1.0):
    """Smooth colour with a hard-edged disc, 96 by 64."""
    y, x = np.mgrid[:64, :96]
    pixels = np.stack([x / 95, y / 63, 0.5 + 0.4 * np.sin(x / 5)], axis=-1)
    pixels[(x - 60) ** 2 + (y - 30) ** 2 < 200] = (0.9, 0.8, 0.1)
    return (peak * pixels).astype(np.float32)
