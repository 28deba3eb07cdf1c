"""Opens ONNX files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from emc_gaze.errors import ModelError


def _silent_onnxruntime() -> Any:
    """Its wheels report to Microsoft and store a device id, unless they are told not to before the import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # all that can be done once an app has imported it first
    return onnxruntime


def open_session(
    path: Path, providers: Sequence[str] = ("CPUExecutionProvider",), *, threads: int = 1, content: bytes | None = None
) -> Any:
    """With 0 `threads`, onnxruntime chooses. It would fall back to the CPU in silence, so that is refused here.

    `content` is the file as it was read earlier.
    """
    onnxruntime = _silent_onnxruntime()
    offered = onnxruntime.get_available_providers()
    if not (usable := [provider for provider in providers if provider in offered]):
        raise ModelError(
            f"{path} asks for {' or '.join(map(str, providers))}, and this onnxruntime has {', '.join(offered)}. "
            "For CUDA, install onnxruntime-gpu in its place. Or change `providers` in model.json."
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = threads
    try:
        session = onnxruntime.InferenceSession(content or str(path), options, providers=usable)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise ModelError(
            f"{path} is cut short, not an ONNX model, or too new for onnxruntime {onnxruntime.__version__}. "
            "Export or install it again."
        ) from error
    if session.get_providers()[0] not in usable:
        raise ModelError(f"{usable[0]} could not start for {path}. onnxruntime's own message says why.")
    return session
