"""`emc-gaze-train`."""

from emc_gaze.commands.app import run_commands
from emc_gaze_training.commands.evaluate import evaluate, report
from emc_gaze_training.commands.get_head import get_head
from emc_gaze_training.commands.render import render
from emc_gaze_training.commands.train import export, pack, train


def main() -> None:
    run_commands(
        "Render people, and train and export gaze models.", get_head, render, pack, train, export, evaluate, report
    )
