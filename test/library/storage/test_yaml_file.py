import pytest

from emc_gaze.errors import SettingsError
from emc_gaze.storage.yaml_file import MAX_BYTES, read_yaml


def read(tmp_path, content):
    (tmp_path / "mine.yaml").write_bytes(content)
    return read_yaml(tmp_path / "mine.yaml")


@pytest.mark.parametrize(
    ("space", "encoding"), [(" ", "utf-8"), (" ", "utf-8-sig"), (" ", "utf-16"), ("\xa0", "utf-8")]
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, space, encoding):
    text = "cups:\r\n  - &first {name: café, size: 010}\r\n  - {<<: *first, name: no}\r\n"
    cups = [{"name": "café", "size": "010"}, {"name": "no", "size": "010"}]
    assert read(tmp_path, text.replace(" ", space).encode(encoding)) == {"cups": cups}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name: cup\nname: mug", "line 2 repeats 'name'"),
        ("name: café\n".encode("cp1252"), "Save it as UTF-8"),
        (b"#" * (MAX_BYTES + 1), "too large"),
    ],
    ids=["repeat", "cp1252", "large"],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(SettingsError, match=cause):
        read(tmp_path, content)
