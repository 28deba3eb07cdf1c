"""`emc-gaze`."""

from emc_gaze.commands.app import run_commands
from emc_gaze.commands.bags import convert, evaluate
from emc_gaze.commands.doctor import doctor
from emc_gaze.commands.get_landmarker import get_landmarker
from emc_gaze.commands.study import study
from emc_gaze.commands.track import track


def main() -> None:
    run_commands("Tell where each person in a video looks.", track, study, evaluate, convert, doctor, get_landmarker)
