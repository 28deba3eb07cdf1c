"""Speed and download size of the browser tracker, in headless Chromium."""

import gzip
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright

from emc_gaze.arrays import Array
from emc_gaze_training.config import load_config
from emc_gaze_training.evaluation.document import Table
from emc_gaze_training.evaluation.training import export_untrained
from tools.web.build import MODELS, BuildError, build_site, find_landmarker
from tools.web.chromium import CHROMIUM, camera_flags, serve, write_y4m

_PAPER = "paper"
_COUNTS = {"warmUp": 10, "queries": 120, "wholeFrames": 30, "frames": 15}  # whole frames are slow without a GPU
_PLAN = {"models": [*MODELS, _PAPER], "tracked": list(MODELS), **_COUNTS}
_SPREAD = ["Mean ms", "Median ms", "p90 ms"]


def browser_tables(frames: Array, folder: Path, landmarker_folder: Path | None) -> Iterator[Table]:
    if CHROMIUM is None:
        raise BuildError("This needs chromium on PATH.")
    site, clip = folder / "site", folder / "camera.y4m"
    shutil.rmtree(site, ignore_errors=True)
    export_untrained(load_config(_PAPER), folder / _PAPER)
    build_site(site, find_landmarker(landmarker_folder), models=MODELS | {_PAPER: folder / _PAPER}, with_parts=True)
    clip.unlink(missing_ok=True)
    write_y4m(clip, frames)
    version, runs = _measure(site, clip)
    clip.unlink()

    note = f"Wall time in headless Chromium {version} without a GPU"
    yield Table(
        "Calibrated prediction in the browser",
        f"{note}, over {_COUNTS['queries']} frames. From landmarks to a point, with a profile of 45 samples and the "
        "trip to the worker and back.",
        ["Model", "Threads", *_SPREAD, "Mean, of the paper config's"],
        [
            [name, str(run["threads"]), *_spread(ms), f"{np.mean(ms) / np.mean(run['predict'][_PAPER]):.2f}"]
            for run in runs
            for name, ms in run["predict"].items()
        ],
    )
    yield Table(
        "A whole frame in the browser",
        f"{note}, over {_COUNTS['wholeFrames']} frames. From a 640x480 picture to a calibrated point. WebGL, through "
        "which MediaPipe reads it, is emulated.",
        ["Model", "Threads", *_SPREAD],
        [[name, str(run["threads"]), *_spread(ms)] for run in runs for name, ms in run["frame"].items()],
    )
    yield _download_table(site)


def _measure(site: Path, clip: Path) -> tuple[str, list[dict[str, Any]]]:
    script, runs = Path(__file__).with_suffix(".js").read_text(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", *camera_flags(clip)])
        for isolated in (False, True):
            with serve(site, isolated=isolated) as origin, browser.new_page(permissions=["camera"]) as page:
                page.goto(origin)
                runs.append(page.evaluate(script, _PLAN))
        return browser.version.split(".")[0], runs


def _spread(times_ms: Sequence[float]) -> list[str]:
    return [f"{value:.2f}" for value in (np.mean(times_ms), *np.quantile(times_ms, (0.5, 0.9)))]


def _download_table(site: Path) -> Table:
    def sizes_mb(*patterns: str) -> Array:
        contents = [path.read_bytes() for pattern in patterns for path in site.glob(pattern)]
        return np.array([sum(map(len, contents)) / 1e6, sum(len(gzip.compress(each, 6)) for each in contents) / 1e6])

    common = {
        "Page and worker": sizes_mb("index.html", "icon.svg", "demo.*", "worker.js"),
        "ONNX Runtime": sizes_mb("runtime/ort.*"),
        "MediaPipe": sizes_mb("runtime/vision.*"),
        "Landmark model": sizes_mb("models/*.task"),
    }
    models = {name: sizes_mb(f"models/{name}/*") for name in MODELS}
    totals = {f"All, with {name}": size + sum(common.values()) for name, size in models.items()}
    rows = [[name, *(f"{mb:.2f}" for mb in size)] for name, size in (common | models | totals).items()]
    return Table("Download", "What the demo page loads before it tracks.", ["Part", "MB", "MB with gzip"], rows)
