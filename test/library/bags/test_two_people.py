"""A bag in which one rendered person calibrates, and another takes the seat and calibrates too."""

from dataclasses import replace

import numpy as np
import pytest
from footage import evaluated, table, write_messages
from looks import looks, stranger

from emc_gaze import Target
from emc_gaze.bags import types
from emc_gaze.calibration.replay.memory import KeptProfile, Memory
from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.commands.bags import convert
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.messages import encode
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import load_session

POINTS = grid(5)


@pytest.fixture(params=["faces", "images", "loaded"])
def bag(request, tmp_path):
    """Each of three visits has a frame for each point. A calibration is fitted at the end of the first two."""
    finder, messages, kept, stamp_s = FaceFinder(first_id=500), [], [], 10.0
    for serial, person in enumerate([looks(), stranger(), looks()]):
        samples, stamp_s = [], stamp_s + 2
        for index, point in enumerate(POINTS):
            rgb, stamp_s = person.images[person.at(point)], stamp_s + 0.25
            (face,) = finder.update(rgb, stamp_s)
            samples.append(Sample(face=face, target=Target(point=point), target_index=index))
            header, time_ns = {"header": encode.header_fields(stamp_s)}, round(stamp_s * 1e9)
            if request.param != "images":
                messages.append(("/faces", types.FACES, time_ns, header | {"faces": [encode.face_fields(face)]}))
            else:
                messages.append(("/image_raw", types.IMAGE, time_ns, header | encode.image_fields(rgb)))
        if request.param == "loaded":  # as from a file, which holds no ids
            samples = [replace(sample, face=replace(sample.face, face_id=0)) for sample in samples]
        if serial < 2:
            owner = {"serial": serial, "name": "", "face_id": face.face_id, "stays": False}
            kept.append(KeptProfile(**owner, screen=person.screen, samples=tuple(samples)))
            seen = {"stamp_s": stamp_s, "faces": (replace(face, eye_region=None),)}
            memory = Memory(**seen, source="live", screen=person.screen, profiles=tuple(kept))
            messages.append(
                ("/calibration/memory", types.CALIBRATION_MEMORY, time_ns + 1, encode.memory_fields(memory))
            )
    return write_messages(tmp_path / "bag", messages)


def test_playback_withholds_a_calibration_from_the_next_person_and_says_so(bag, tmp_path):
    report = evaluated(bag, tmp_path / "out")
    flags = [row["calibrated"].lower() in ("true", "1") for row in table(tmp_path / "out/gaze.csv")]
    assert flags == [False] * 10 + [True] * 5
    assert any("uncalibrated: 5. The face in view does not match" in note for note in report["notes"])


def test_each_person_gets_a_session_of_their_own(bag, tmp_path):
    convert(bag, tmp_path / "sessions")
    sessions = [load_session(path) for path in sorted((tmp_path / "sessions").iterdir())]
    assert [len(session.samples) for session in sessions] == [5, 5]
    assert all(np.ptp([sample.face.stamp_s for sample in session.samples]) < 2 for session in sessions)
