"""Renders sittings and passes them through the runtime's own face finder into session files."""

import math
import multiprocessing
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from emc_gaze.errors import SettingsError
from emc_gaze.faces.face import Face
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.mesh import PUPILS
from emc_gaze.settings import refuse_unknown
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session, save_session
from emc_gaze_training.simulator import Truth, render
from emc_gaze_training.simulator.errors import SimulatorError
from emc_gaze_training.simulator.graphics import device_name
from emc_gaze_training.simulator.head_files import find_head
from emc_gaze_training.simulator.plans import PLANS, plan_sitting
from emc_gaze_training.simulator.sitting import Sitting

BACKENDS = ("mediapipe", "litert", "mixed")
_TRUTH_SHAPES = {"origin_m": (3,), "direction": (3,), "head_rotation": (3, 3), "iris_px": (2, 2)}
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "LP_NUM_THREADS": "0"}


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """A folder of sessions of one plan. With the back end "mixed", people take the two in turn."""

    folder: Path
    plan: str
    backend: str = "mediapipe"
    head: Path | None = None

    def __post_init__(self) -> None:
        refuse_unknown("plan", [self.plan], PLANS)
        refuse_unknown("back end", [self.backend], BACKENDS)

    def path(self, index: int) -> Path:
        """Return the file of one person."""
        return self.folder / f"{self.plan}-{index:05d}.npz"

    def missing(self, people: int, first: int = 0) -> list[int]:
        """Return who, of `people` from `first` on, has no file yet."""
        if people < 1 or first < 0:
            raise SettingsError(f"Render at least one person, counted from 0; not {people} from {first}.")
        return [index for index in range(first, first + people) if not self.path(index).exists()]


@dataclass(frozen=True, kw_only=True)
class Rendered:
    """One finished session file."""

    path: Path
    frames: int
    frames_lost: int
    device: str


def render_session(sitting: Sitting, finder: FaceFinder) -> Session:
    """Render every shot, and keep those in which the finder sees the person."""
    scene, camera = sitting.scene, sitting.scene.intrinsics
    samples, truths, light_changed = [], [], []
    for index, shot in enumerate(sitting.shots):
        lit = replace(scene, light=shot.light)
        frame = render(lit, [(sitting.person, shot.pose)], index=index, face_only=sitting.face_only)
        faces = finder.observe(frame.rgb, camera if sitting.camera_known else None)
        face = next((face for face in faces if _is_on(face, frame.truths[0])), None)
        if face is not None:
            face = replace(face, stamp_s=shot.stamp_s)
            samples.append(Sample(face=face, target=shot.target, target_index=shot.target_index, phase=shot.phase))
            truths.append(frame.truths[0])
            light_changed.append(shot.light is not scene.light)

    truth = {
        name: np.array([getattr(each, name) for each in truths], float).reshape(-1, *shape)
        for name, shape in _TRUTH_SHAPES.items()
    }
    truth["eyes_visible"] = np.array([each.eyes_visible for each in truths], bool)
    truth["light_changed"] = np.array(light_changed, bool)
    traits = {
        **sitting.person.traits,
        **sitting.traits,
        "light": scene.light.kind,
        "image_px": [camera.width_px, camera.height_px],
        "fov_deg": math.degrees(2 * math.atan(camera.width_px / 2 / camera.fx_px)),
        "camera_known": sitting.camera_known,
        "frames_lost": len(sitting.shots) - len(samples),
    }
    return Session(subject=str(sitting.person.seed), screen=sitting.screen, samples=samples, traits=traits, truth=truth)


def render_corpus(
    corpus: Corpus, indices: Sequence[int], *, workers: int | None = None, minutes: float | None = None
) -> Iterator[Rendered]:
    """Render people on `workers` processes, by default one a core. After `minutes`, nobody new is begun."""
    if workers is not None and workers < 1:
        raise SettingsError(f"workers must be at least 1, not {workers}.")
    if minutes is not None and not minutes > 0:
        raise SettingsError(f"minutes must be positive, not {minutes}.")
    if not indices:
        return
    find_head(corpus.head)
    deadline_s = math.inf if minutes is None else time.time() + 60 * minutes
    pool = ProcessPoolExecutor(min(workers or _core_count(), len(indices)), multiprocessing.get_context("spawn"))
    try:
        with _one_thread_in_children():
            futures = [pool.submit(_render_file, corpus, index, deadline_s) for index in indices]
        for future in as_completed(futures):
            if (rendered := future.result()) is not None:
                yield rendered
    except BrokenProcessPool as error:
        raise SimulatorError(
            "A rendering process died, perhaps out of memory. Run again, with fewer workers."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _is_on(face: Face, truth: Truth) -> bool:
    """Tell the person from something in the room that passed for a face. A poor fit still counts as the person."""
    offset_px = face.landmarks_px[PUPILS, :2].mean(axis=0) - truth.iris_px.mean(axis=0)
    return bool(np.linalg.norm(offset_px) < 0.5 * np.ptp(truth.landmarks_px, axis=0).max())


def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _one_thread_in_children() -> Iterator[None]:
    """Libraries read these variables as they load, which is before a worker runs any code of ours."""
    added = _ONE_THREAD.keys() - os.environ.keys()
    os.environ.update({name: _ONE_THREAD[name] for name in added})
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


@cache
def _finder(backend: str) -> FaceFinder:
    return FaceFinder(backend=backend, max_faces=1)


def _render_file(corpus: Corpus, index: int, deadline_s: float) -> Rendered | None:
    if time.time() > deadline_s:
        return None
    cv2.setNumThreads(1)
    finder = _finder(BACKENDS[index % 2] if corpus.backend == "mixed" else corpus.backend)
    session = render_session(plan_sitting(corpus.plan, index, head=corpus.head), finder)
    save_session(session, corpus.path(index))
    lost = session.traits["frames_lost"]
    return Rendered(path=corpus.path(index), frames=len(session.samples), frames_lost=lost, device=device_name())
