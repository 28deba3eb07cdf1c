import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from emc_gaze.errors import ModelError
from emc_gaze_training.simulator import head_files


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("EMC_GAZE_HEAD_DIR", raising=False)
    return tmp_path / "cache/emc_gaze/head"


@pytest.fixture
def makers(tmp_path):
    """A model of one square in the makers' layout, in which shape n lies n centimetres before the neutral one."""
    folder = tmp_path / "clone/FaceXModel"
    folder.mkdir(parents=True)
    names = ["generic_neutral_mesh", *(f"identity{index:03d}" for index in range(100)), *head_files.SHAPES]
    for depth, name in enumerate(names):
        corners = "".join(f"v {x} {y} {depth}\n" for x, y in ((0, 0), (1, 0), (1, 1), (0, 1)))
        (folder / f"{name}.obj").write_text(f"{corners}vt 0 0\nf 1/1 2/1 3/1 4/1\n")
    (folder / "vertex_indices.json").write_text(json.dumps({"idx_to_landmark_verts": [0, 2]}))
    return folder


@pytest.fixture
def sha256(makers):
    return head_files.head_sha256(head_files.pack_head(makers.as_uri()))


@pytest.fixture
def url(makers):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=makers)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_is_packed_into_the_cache_in_millimetres(url, sha256):
    head_files.get_head(url=url, sha256=sha256)
    head = head_files.read_head(head_files.find_head(), sha256=sha256)
    assert head["v"][2].tolist() == [10, 10, 0]
    assert head["tri"].tolist() == [[0, 1, 2], [0, 2, 3]]
    assert head["idn"][4, 0].tolist() == [0, 0, 50]


def test_a_clone_serves_in_place_of_the_download(makers, sha256, cache):
    assert head_files.get_head(makers.parent, sha256=sha256) == cache / "ict_light.npz"


def test_another_model_is_refused_and_nothing_is_kept(url, cache):
    with pytest.raises(ModelError, match="SHA-256"):
        head_files.get_head(url=url)
    assert not cache.exists()


def test_a_missing_file_is_named(makers, url):
    (makers / "identity007.obj").unlink()
    with pytest.raises(ModelError, match="identity007"):
        head_files.get_head(url=url)


def test_a_packed_head_is_checked_and_copied(head, cache):
    head_files.get_head(head)
    assert head_files.read_head(cache)["idn"].shape == (100, 26719, 3)


def test_the_variable_names_a_folder_and_absence_says_what_to_run(tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="get-head"):
        head_files.find_head()
    (tmp_path / "ict_light.npz").touch()
    monkeypatch.setenv("EMC_GAZE_HEAD_DIR", str(tmp_path))
    assert head_files.find_head() == tmp_path


@pytest.mark.parametrize("write", [lambda path: path.write_bytes(b"PK\x03\x04"), lambda path: np.savez(path, v=[1])])
def test_a_damaged_pack_is_refused(tmp_path, write):
    write(tmp_path / "ict_light.npz")
    with pytest.raises(ModelError, match="not a packed head"):
        head_files.read_head(tmp_path)
