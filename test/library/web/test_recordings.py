import pytest
from looks import face_of

from emc_gaze import Screen, Target
from emc_gaze.errors import StorageError
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session, save_session
from emc_gaze.web.recordings import delete_recording, list_recordings


def test_the_page_can_delete_the_folders_recordings_and_nothing_else(tmp_path):
    folder = tmp_path / "sessions"
    assert list_recordings(folder) == []
    samples = [Sample(face=face_of(0), target=Target(point=(0.5, 0.5)), target_index=0)]
    for name, source in [("1", "recorded"), ("2", "recorded"), ("3", "rendered"), ("../4", "recorded")]:
        session = Session(subject=f"P{name}", screen=Screen(), samples=samples, traits={"source": source})
        save_session(session, folder / f"{name}.session.npz")
    (folder / "5.session.npz").write_bytes(b"cut short")
    assert [(each.subject, each.eye_pixels) for each in list_recordings(folder)] == [("P2", True), ("P1", True)]
    for name in ("3", "../4", "5", "6"):
        with pytest.raises(StorageError, match="There is no recording"):
            delete_recording(folder, f"{name}.session.npz")
    delete_recording(folder, "1.session.npz")
    assert sorted(path.name[0] for path in tmp_path.rglob("*.npz")) == ["2", "3", "4", "5"]
