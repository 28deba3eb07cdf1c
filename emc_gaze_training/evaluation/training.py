"""The jobs that need torch. It is imported inside them, so that the process that plans and scores does without."""

import time
from collections.abc import Sequence
from pathlib import Path

from emc_gaze_training.config import Config
from emc_gaze_training.data.pack import load_frames
from emc_gaze_training.data.split import Split
from emc_gaze_training.evaluation.results import write_json

MODEL_NAME = "model"
RECORD_NAME = "training.json"


def train_model(
    config: Config, packs: Sequence[Path], subjects: Sequence[str], folder: Path, device: str, start: Path | None
) -> None:
    """Train on `subjects` with no validation, so that nobody who is scored has any effect; then export."""
    import torch

    from emc_gaze_training.data.episodes import TARGETS
    from emc_gaze_training.export import export_model
    from emc_gaze_training.meta.checkpoint import Checkpoint
    from emc_gaze_training.meta.trainer import CHECKPOINT_NAME, Trainer, join_workers

    torch.set_num_threads(1)
    frames, first = load_frames(packs, config.layout), Checkpoint.load(start) if start else None
    with join_workers(device) as worker:
        trainer = Trainer(config, frames, Split(list(subjects), []), folder, worker, first)
        start_s = time.monotonic()
        trainer.run()
        training_s = time.monotonic() - start_s
    export_model(Checkpoint.load(folder / CHECKPOINT_NAME), folder / MODEL_NAME)
    episodes = config.episodes
    record = {
        "steps": config.run.steps,
        "episodes_per_step": episodes.per_step,
        "frames": config.run.steps * episodes.per_step * (TARGETS * episodes.samples_per_target + episodes.queries),
        "people": len(subjects),
        "device": torch.cuda.get_device_name() if worker.device.type == "cuda" else "one CPU core",
        "seconds": round(training_s, 1),
    }
    write_json(record, folder / RECORD_NAME)


def export_untrained(config: Config, folder: Path) -> None:
    """Size and speed do not depend on the weights' values."""
    from emc_gaze_training.export import export_model
    from emc_gaze_training.meta.checkpoint import Checkpoint
    from emc_gaze_training.meta.learner import Learner

    export_model(Checkpoint(config, 0, Learner(config).state_dict(), {}), folder)
