"""The figures of `diff` against idiff and NVIDIA's FLIP, and its reader against OpenEXR's."""

import json
import re
import struct
import subprocess

import flip_evaluator
import numpy as np
import OpenEXR
import pytest
from images import picture, read_exr, rgb, write_exr
from PIL import Image


def save_pair(folder, extension, peak=1.0, dtype=np.float32):
    golden = picture(peak)
    actual = golden * np.random.default_rng(1).normal(1, 0.02, golden.shape).astype(np.float32)
    actual[20:30, 10:25] *= 0.6
    actual[40, 70, 1] = 0
    paths = [folder / f"{name}.{extension}" for name in ("actual", "golden")]
    for path, pixels in zip(paths, (actual, golden), strict=True):
        if extension == "png":
            Image.fromarray((pixels.clip(0, 1) * 255).round().astype(np.uint8)).save(path)
        else:
            write_exr(path, rgb(pixels.astype(dtype)))
    return paths


@pytest.mark.parametrize(
    ("extension", "peak", "dtype"),
    [("exr", 0.5, np.float32), ("exr", 20, np.float32), ("exr", 3, np.float16), ("png", 1, None)],
)
def test_figures_agree_with_idiff(proxyocc, tmp_path, extension, peak, dtype):
    paths = save_pair(tmp_path, extension, peak, dtype)
    ours = proxyocc("diff", *paths, "--tolerance", 0.01, "--json", code=1)
    stats = json.loads(ours.stdout)["files"][0]["stats"]
    command = ["idiff", "-warn", "0.01", "-fail", "0.01", *paths]
    theirs = subprocess.run(command, capture_output=True, text=True).stdout
    labels = {
        "max_error": "Max error",
        "mean_error": "Mean error",
        "rmse": "RMS error",
        "psnr": "Peak SNR",
    }
    for key, label in labels.items():
        expected = float(re.search(rf"{label} += (\S+)", theirs)[1])
        assert stats[key] == pytest.approx(expected, rel=2e-5), key
    assert stats["over_tolerance"] == int(re.search(r"(\d+) pixels", theirs)[1])
    x, y, channel = re.search(r"@ \((\d+), (\d+), (\w)\)", theirs).groups()
    assert (stats["worst"]["position"], stats["worst"]["channel"]) == ([int(x), int(y)], channel)


@pytest.mark.parametrize(("extension", "peak"), [("png", 1), ("exr", 1), ("exr", 50)])
def test_flip_agrees_with_nvidias(proxyocc, tmp_path, extension, peak):
    actual, golden = save_pair(tmp_path, extension, peak)
    ours = json.loads(proxyocc("diff", actual, golden, "--flip", "--json", code=1).stdout)
    kind = "LDR" if extension == "png" else "HDR"
    errors, mean, _ = flip_evaluator.evaluate(str(golden), str(actual), kind, applyMagma=False)
    assert ours["files"][0]["flip"] == pytest.approx({"mean": mean, "max": errors.max()}, abs=1e-4)


def test_flip_of_a_black_golden(proxyocc, tmp_path):
    write_exr(tmp_path / "black.exr", rgb(picture(0)))
    write_exr(tmp_path / "lit.exr", rgb(picture()))
    same = proxyocc("diff", "black.exr", "black.exr", "--flip", "--json")
    assert json.loads(same.stdout)["files"][0]["flip"]["max"] == 0
    other = proxyocc("diff", "lit.exr", "black.exr", "--flip", "--json", code=1)
    assert json.loads(other.stdout)["files"][0]["flip"]["mean"] > 0.5


@pytest.mark.parametrize(
    "codec", ["RLE", "ZIPS", "ZIP", "PIZ", "PXR24", "B44", "B44A", "DWAA", "DWAB"]
)
def test_each_compression_decodes_as_in_openexr(proxyocc, tmp_path, codec):
    pixels = picture(4)[:61, :93]
    channels = rgb(pixels.astype(np.float16)) | {"Z": pixels[..., 2], "A": pixels[..., 0]}
    write_exr(
        tmp_path / "packed.exr", channels, compression=getattr(OpenEXR, f"{codec}_COMPRESSION")
    )
    plain = read_exr(tmp_path / "packed.exr")
    write_exr(tmp_path / "plain.exr", plain, compression=OpenEXR.NO_COMPRESSION)
    # DWA's cosine transform rounds differently from one instruction set to the next.
    relative = 0.005 if codec.startswith("DWA") else 0
    proxyocc("diff", "packed.exr", "plain.exr", "--tolerance", 0, "--relative", relative)


def test_unsupported_features_are_named(proxyocc, tmp_path):
    plane = np.ones((8, 8), np.float16)
    write_exr(tmp_path / "htj2k.exr", {"Y": plane}, compression=OpenEXR.HTJ2K32_COMPRESSION)
    # The bindings cannot write a subsampled channel, so this edits its entry in the header.
    chroma = tmp_path / "chroma.exr"
    write_exr(chroma, {"Y": plane, "RY": plane})
    full, halved = (b"RY\0" + struct.pack("<4i", 1, 0, step, step) for step in (1, 2))
    chroma.write_bytes(chroma.read_bytes().replace(full, halved))
    lists = np.empty((8, 8), object)
    lists.fill(np.ones(2, np.float32))
    deep = {"type": OpenEXR.deepscanline, "compression": OpenEXR.ZIPS_COMPRESSION}
    write_exr(tmp_path / "volume.exr", {"Z": lists}, **deep)
    for name, word in ("htj2k", "HTJ2K"), ("chroma", "subsampled"), ("volume", "deep EXR"):
        assert word in proxyocc("diff", f"{name}.exr", f"{name}.exr", code=2).stderr
