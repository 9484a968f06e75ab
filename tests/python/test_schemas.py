"""Our schemas, read by an independent validator."""

import json
from pathlib import Path

import jsonschema
import pytest

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("camera", "captures/*/camera.json"),
        ("capsules", "captures/*/capsules.json"),
        ("scene", "meshes/room.json"),
        ("queries", "meshes/room-queries.json"),
        ("grid", None),
    ],
)
def test_a_schema_takes_our_files_and_refuses_an_unknown_key(proxyocc, tmp_path, name, files):
    proxyocc("schemas", ".")
    proxyocc("sdf", "export", FIXTURES / "fields/box-v1.ktx2", "-o", "box.npy")
    schema = json.loads((tmp_path / f"{name}.schema.json").read_text())
    paths = list(FIXTURES.glob(files)) if files else [tmp_path / "box.npy.json"]
    assert paths
    for path in paths:
        document = json.loads(path.read_text())
        jsonschema.validate(document, schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({**document, "radius_typo": 1}, schema)
