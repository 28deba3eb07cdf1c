"""MPIIFaceGaze's protocol: for each person, train on all the others and calibrate each day on a few of its images."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from emc_gaze.errors import StorageError
from emc_gaze_training.evaluation import variants
from emc_gaze_training.evaluation.experiment import Budget, Experiment
from emc_gaze_training.evaluation.mpii import import_person, person_folders, read_annotations, read_screen
from emc_gaze_training.evaluation.results import read_json, write_json
from emc_gaze_training.evaluation.summary import Json


def run_leave_one_out(
    root: Path,
    out: Path,
    budget: Budget,
    models: Sequence[str] = (),
    *,
    start: Path | None = None,
    backend: str = "auto",
    tell: Callable[[str], None] = print,
) -> Json:
    """Import `root` into `out`/sessions, train and score, and save `results.json`. `models` are scored as they are."""
    folders = person_folders(root)
    if len(folders) < 2:
        raise StorageError(f"Leaving one person out takes at least two, but {root} has only {folders[0].name}.")
    # Reading the lists first reports a bad one at once, and not after an hour of images.
    images = {
        folder.name: len(read_annotations(folder / f"{folder.name}.txt", read_screen(folder))) for folder in folders
    }
    experiment, sessions = Experiment("leave-one-out", out, budget, tell), out / "sessions"
    experiment.claim({"images": images, "backend": backend, "start": start and str(start)})
    lists = {folder.name: sessions / f"{folder.name}.json" for folder in folders}
    for folder in folders:
        work = partial(_import, folder, sessions, backend, lists[folder.name])
        experiment.add(f"import-{folder.name}", work, lists[folder.name])
    results = experiment.run()
    if results["problems"]:
        return results

    days = {person: [sessions / name for name in read_json(path)["files"]] for person, path in lists.items()}
    config = budget.config_with()
    label = variants.EMC.label if config.coarse.network == "emc" else Path(budget.config).stem + ", retrained"
    packs = experiment.pack([path for paths in days.values() for path in paths])
    for person, paths in days.items():
        others = [other for other in days if other != person]
        training = experiment.train(f"without-{person}", config, packs, others, start)
        experiment.score_trained(person, paths, label, training, curves=True)
        experiment.score_models(person, paths, models)
        experiment.score_baselines(person, paths, [path for other in others for path in days[other]], curves=True)
    return experiment.run()


def _import(folder: Path, sessions: Path, backend: str, output: Path) -> None:
    write_json({"files": [path.name for path in import_person(folder, sessions, backend)]}, output)
