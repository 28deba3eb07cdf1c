import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from clips import demo_faces
from damage import with_each_value_wrong

from emc_gaze.errors import ModelError
from emc_gaze.estimation.folders import SHIPPED_DIR
from emc_gaze.estimation.model import Model


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED_DIR / "multirate", tmp_path / "my modèle")


def test_a_model_loads_by_path(folder):
    assert Model(folder).fingerprint == Model("multirate").fingerprint


def test_onnxruntime_stores_no_device_id(tmp_path):
    # It also keeps quiet where it sees a CI's variables, so none is passed on.
    environment = {"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    probe = "from emc_gaze.estimation.model import Model; Model('emc')"
    subprocess.run([sys.executable, "-c", probe], env=environment, check=True)
    assert not list(tmp_path.iterdir())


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


def test_another_programs_model_json_is_named_as_foreign(folder):
    (folder / "model.json").write_text('{"modelTopology": {}}')
    with pytest.raises(ModelError, match="not an emc_gaze model"):
        Model(folder)


def test_a_network_of_another_model_is_refused(folder):
    shutil.copy(SHIPPED_DIR / "lipe" / "fine.onnx", folder)
    with pytest.raises(ModelError, match="not the network that"):
        Model(folder)


def test_a_manifest_with_a_wrong_value_is_refused_or_still_reads_a_face(folder):
    manifest, refused = json.loads((folder / "model.json").read_text()), 0
    fine = manifest["branches"]["fine"]
    for patches in with_each_value_wrong(fine["patches"]):
        branches = manifest["branches"] | {"fine": fine | {"patches": patches}}
        (folder / "model.json").write_text(json.dumps(manifest | {"branches": branches}))
        try:
            model = Model(folder)
        except ModelError:
            refused += 1
        else:
            assert np.isfinite(model.read_fine(demo_faces()[0]).angles_rad).all(), patches
    assert refused > 15
