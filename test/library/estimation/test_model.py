import json
import shutil

import pytest

from emc_gaze.errors import ModelError
from emc_gaze.estimation.model import SHIPPED_DIR, Model


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED_DIR / "multirate", tmp_path / "my modèle")


def test_a_model_loads_by_path(folder):
    assert Model(folder).fingerprint == Model("multirate").fingerprint


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(ModelError, match="lipe, multirate"):
        Model("multi-rate")


@pytest.mark.parametrize("name", ["fine.onnx", "model.json"])
def test_a_cut_short_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:300])
    with pytest.raises(ModelError, match="again"):
        Model(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest | {"version": 99}))
    with pytest.raises(ModelError, match="Upgrade"):
        Model(folder)
