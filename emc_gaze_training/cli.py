"""`emc-gaze-train`."""

import sys

from emc_gaze.commands.app import run_commands
from emc_gaze_training.commands.combine import combine
from emc_gaze_training.commands.evaluate import evaluate, report
from emc_gaze_training.commands.finetune import finetune
from emc_gaze_training.commands.get_head import get_head
from emc_gaze_training.commands.l2cs import l2cs
from emc_gaze_training.commands.label import label
from emc_gaze_training.commands.mpii import mpii
from emc_gaze_training.commands.portraits import get_portraits, reaim
from emc_gaze_training.commands.render import render
from emc_gaze_training.commands.render_bag import render_bag
from emc_gaze_training.commands.render_eyes import render_eyes
from emc_gaze_training.commands.study import study
from emc_gaze_training.commands.train import export, pack, train
from emc_gaze_training.commands.tune import tune


def main() -> None:
    data = (get_head, render, render_eyes, render_bag, get_portraits, reaim, pack, label)
    models = (train, finetune, export, combine, tune, l2cs, evaluate, study, mpii, report)
    try:
        run_commands("Render people, and train and export gaze models.", *data, *models)
    except ModuleNotFoundError as error:
        sys.exit(f"Error: {error}. This command needs the `train` extra. In a clone, run: pip install '.[train]'")
