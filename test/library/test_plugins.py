from emc_gaze.plugins import module_names


def test_a_folders_public_modules_are_listed_in_order_without_being_imported(tmp_path):
    for name in ("zeta.py", "alpha.py", "protocol.py", "__init__.py", "_helper.py", "alpha copy.py", "notes.txt"):
        (tmp_path / name).write_text("raise RuntimeError")
    (tmp_path / "__pycache__").mkdir()
    assert module_names(tmp_path, but=["protocol"]) == ("alpha", "zeta")
