"""The HTML report in headless Chromium, and the JUnit file in an XML parser."""

import io
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from images import picture, rgb, write_exr
from PIL import Image
from playwright.sync_api import sync_playwright

MARKUP = "<img src=x onerror=\"document.title='ran'\"> &amp; é.exr"


@pytest.fixture
def folders(tmp_path):
    """Five pairs: the name of each says how it fares."""
    for name, gain in ("equal.exr", 1), ("a-little.exr", 0.9), ("black.exr", 0), (MARKUP, 0.5):
        write_exr(tmp_path / "out" / name, rgb(picture(gain)))
        write_exr(tmp_path / "gold" / name, rgb(picture()))
    write_exr(tmp_path / "out" / "new\x1b.exr", rgb(picture()))
    return "out", "gold"


@pytest.fixture
def page():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


def test_the_page_stands_alone_and_its_slider_works(proxyocc, folders, page, tmp_path):
    proxyocc("diff", *folders, "--report", "report", code=1)
    address = (tmp_path / "report/index.html").rename(tmp_path / "moved.html").as_uri()
    requests, faults = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.goto(address)

    names = ["new\\u{1b}.exr", "black.exr", MARKUP, "a-little.exr", "equal.exr"]
    assert page.locator("h2 bdi").all_text_contents() == names
    assert page.title() == "proxyocc diff"
    assert page.evaluate("[...document.images].map(i => i.naturalWidth)") == [96] * 10

    wipe = page.locator(".wipe").first

    def black_share_with_slider_at(share):
        slider = wipe.locator("input")
        box = slider.bounding_box()
        slider.click(position={"x": box["width"] * share, "y": box["height"] / 2})
        shot = Image.open(io.BytesIO(wipe.locator(".stack").screenshot())).convert("RGB")
        return (np.asarray(shot).max(axis=-1) == 0).mean()

    assert black_share_with_slider_at(0.2) == pytest.approx(0.2, abs=0.03)
    assert black_share_with_slider_at(0.9) == pytest.approx(0.9, abs=0.03)
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert faults == []


def test_junit_has_a_case_for_each_pair(proxyocc, folders, tmp_path):
    (tmp_path / "gold/unreadable.exr").write_text("")
    proxyocc("diff", *folders, "--junit", "ci/diff.xml", code=2)
    suite = ElementTree.parse(tmp_path / "ci/diff.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["6", "4", "1"]
    cases = {case.get("name"): case for case in suite}
    assert "max error" in cases[MARKUP].find("failure").text
    assert "--update" in cases["new\\u{1b}.exr"].find("failure").get("message")
    assert cases["unreadable.exr"].find("error") is not None
    assert cases["equal.exr"].find("failure") is None
