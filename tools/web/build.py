"""From web/ to a folder that any static host can serve."""

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from emc_gaze.errors import GazeError
from emc_gaze.estimation.folders import SHIPPED_DIR
from emc_gaze.faces.backends.litert import TASK_NAME, TASK_SHA256, get_task, task_path
from emc_gaze.paths import user_path
from emc_gaze.storage.downloads import check_sha256
from tools.web.constants import LIKENESS_PATH, likeness_json, typescript

ROOT = Path(__file__).resolve().parents[2]
WEB = ROOT / "web"
MODELS = {name: SHIPPED_DIR / name for name in ("multirate", "emc")}

PACKAGES = WEB / "node_modules"
# Scripts end in .js because some hosts do not know .mjs as JavaScript.
_COPIES = {
    "index.html": WEB / "demo/index.html",
    "icon.svg": WEB / "screens/icon.svg",
    "LICENSE.txt": ROOT / "LICENSE",
    "NOTICE.txt": ROOT / "NOTICE",
    "runtime/ort.js": PACKAGES / "onnxruntime-web/dist/ort-wasm-simd-threaded.mjs",
    "runtime/ort.wasm": PACKAGES / "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
    "runtime/vision.js": PACKAGES / "@mediapipe/tasks-vision/wasm/vision_wasm_internal.js",
    "runtime/vision.wasm": PACKAGES / "@mediapipe/tasks-vision/wasm/vision_wasm_internal.wasm",
}


class BuildError(GazeError):
    """The site could not be built."""


def find_landmarker(folder: Path | None = None) -> Path:
    """The checked landmark model: that of `folder` if one is named, else the one at hand, else its makers'."""
    path = user_path(folder) / TASK_NAME if folder else task_path()
    if not path.is_file():
        if folder:
            raise BuildError(f"There is no {path}. Name the folder that holds {TASK_NAME}.")
        get_task()
    check_sha256(path.read_bytes(), TASK_SHA256, name=str(path))
    return path


def build_site(
    site: Path, landmarker: Path | None, *, models: Mapping[str, Path] = MODELS, with_parts: bool = False
) -> None:
    """Write into `site`, and leave its other files alone. `with_parts` adds parts.js, for tests and the benchmark."""
    site = site.resolve()
    if not PACKAGES.is_dir():
        raise BuildError(f"The npm packages are not installed. Run `npm ci` in {WEB}.")
    (WEB / "src/python.ts").write_text(typescript())
    _node("node_modules/typescript/bin/tsc", "--outDir", str(site / "types"))
    shutil.rmtree(site / "types/demo")
    (site / "emc-gaze.d.ts").write_text('export * from "./types/src/index.js";\n')
    _node("bundle.js", str(site), *["parts"] * with_parts)
    copies = _COPIES | ({f"models/{TASK_NAME}": landmarker} if landmarker else {})
    for name, folder in models.items():
        copies |= {f"models/{name}/{path.name}": path for path in (folder / "model.json", *folder.glob("*.onnx"))}
    for name, source in copies.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, site / name)
    (site / LIKENESS_PATH).write_text(likeness_json())


def _node(*arguments: str) -> None:
    result = subprocess.run(["node", *arguments], cwd=WEB, capture_output=True, text=True, check=False)
    if result.returncode:
        raise BuildError(f"{arguments[0]} failed:\n{result.stdout}{result.stderr}")
