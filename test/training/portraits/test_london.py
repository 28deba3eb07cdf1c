import hashlib

import pytest

from emc_gaze.errors import StorageError
from emc_gaze_training.portraits import london

SHA256 = hashlib.sha256("".join(f"{name}\n" for name in london.FILES).encode()).hexdigest()


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """Each file holds its own name. The templates have the line ends that Git gives them on Windows."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in [*london.FILES, "canada/other_terms.jpg"]:
        path = tmp_path / "clone/inst" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(name.encode() + (b"\r\n" if name.endswith(".tem") else b"\n"))
    return tmp_path / "clone"


def test_only_the_set_is_taken_from_a_clone(clone):
    folder = london.get_london(clone, sha256=SHA256)
    assert {path.name: len(list(path.glob("*.jpg"))) for path in folder.iterdir()} == {
        "neutral_front": 102,
        "smiling_front": 102,
    }


def test_other_pictures_are_refused_and_nothing_is_kept(clone):
    with pytest.raises(StorageError, match="SHA-256"):
        london.get_london(clone)
    assert not london.london_folder().exists()


def test_a_missing_file_is_named(clone):
    (clone / "inst/smiling_front/016_08.jpg").unlink()
    with pytest.raises(StorageError, match="016_08"):
        london.get_london(clone, sha256=SHA256)
