"""The evaluation of the EMC-Gaze paper: baselines, ablations and subject-disjoint splits, trained and scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from emc_gaze.errors import SettingsError
from emc_gaze_training.config import load_config
from emc_gaze_training.data.frames import session_paths
from emc_gaze_training.data.split import Split
from emc_gaze_training.evaluation import variants
from emc_gaze_training.evaluation.deployment import measure_deployment
from emc_gaze_training.evaluation.experiment import Budget, Experiment, model_folder
from emc_gaze_training.evaluation.jobs import Job
from emc_gaze_training.evaluation.subjects import refuse_overlap, sessions_of, subjects_in
from emc_gaze_training.evaluation.summary import Json
from emc_gaze_training.evaluation.training import export_untrained


@dataclass(frozen=True, kw_only=True)
class StudyData:
    """Each is a list of session files or folders of them."""

    train: Sequence[Path]  # of the paper's protocol; they also tune the baselines, and the splits are drawn from them
    test: Sequence[Path]  # other people under that protocol
    benchmark: Sequence[Path] = ()
    more: Sequence[Path] = ()  # further sessions or packs for every training
    held_out: int = 10  # people in each split


def run_study(
    data: StudyData,
    out: Path,
    budget: Budget,
    models: Sequence[str] = (),
    *,
    only: Sequence[str] = (),
    tell: Callable[[str], None] = print,
) -> Json:
    """Train and score, and save `results.json` in `out`. `models` are scored too. `only` limits the trainings."""
    chosen = variants.choose(only)
    train, more = session_paths(data.train), session_paths(data.more) if data.more else []
    tests = {variants.PROTOCOL: session_paths(data.test)}
    tests |= {variants.BENCHMARK: session_paths(data.benchmark)} if data.benchmark else {}
    own, others = subjects_in(train), subjects_in(more)
    everybody, scored = sorted({*own, *others}), {section: subjects_in(paths) for section, paths in tests.items()}
    refuse_overlap((subject for subjects in scored.values() for subject in subjects), everybody)
    if not 0 < data.held_out < len(own):
        raise SettingsError(f"A split cannot hold out {data.held_out} of {len(own)} training people.")

    experiment = Experiment("study", out, budget, tell)
    files = [path.name for paths in (train, more, *tests.values()) for path in paths]
    experiment.claim({"files": files, "trained_on": everybody, "scored": scored, "held_out": data.held_out})
    packs = experiment.pack([*train, *more])
    trainings = {
        variant: experiment.train(variant.key, budget.config_with(variant.overrides), packs, everybody)
        for variant in variants.VARIANTS
        if variant.key in chosen
    }
    split_scorings = [
        _add_split(experiment, section, Split.draw(own, data.held_out / len(own), seed), everybody, train, packs)
        for seed, section in enumerate(variants.SPLITS)
        if section in chosen
    ]
    for section, paths in tests.items():
        experiment.score_models(section, paths, models)
        for variant in (variant for variant in variants.METHODS if variant in trainings):
            experiment.score_trained(section, paths, variant.label, trainings[variant], curves=True)
        experiment.score_baselines(section, paths, train, curves=True)
    for variant in (variant for variant in trainings if variant not in variants.METHODS):
        paths = tests[variants.PROTOCOL]
        experiment.score_trained(variants.ABLATIONS, paths, variant.label, trainings[variant], curves=False)
    for add_scoring in split_scorings:
        add_scoring()
    published_size = out / "runs" / "published-size"
    export = partial(export_untrained, load_config("paper"), published_size)
    experiment.add("export-published-size", export, published_size / "model.json")
    experiment.run()

    # Timed alone, once the machine is quiet again.
    folders = {variants.EMC.label: model_folder(trainings[variants.EMC])} if variants.EMC in trainings else {}
    folders[variants.PUBLISHED_SIZE] = published_size
    timed = {name: name for name in models}
    timed |= {label: str(folder) for label, folder in folders.items() if (folder / "model.json").exists()}
    output = out / "deployment.json"
    output.unlink(missing_ok=True)
    work = partial(measure_deployment, timed, tests[variants.PROTOCOL][0], output)
    experiment.extras["deployment"] = experiment.add("time-models", work, output)
    return experiment.run(timed=False)


def _add_split(
    experiment: Experiment,
    section: str,
    drawn: Split,
    everybody: Sequence[str],
    paths: Sequence[Path],
    packs: Sequence[Job],
) -> Callable[[], None]:
    """Plan a split's trainings now. Its scorings are planned by the function returned, so that they start last."""
    split = Split([subject for subject in everybody if subject not in drawn.validation], drawn.validation)
    split.save(experiment.folder / "splits" / f"{section}.json")
    trainings = {
        variant.label: experiment.train(
            f"{section}-{variant.key}", experiment.budget.config_with(variant.overrides), packs, split.train
        )
        for variant in (variants.EMC, variants.META_GNN)
    }

    def add_scoring() -> None:
        held_out = sessions_of(split.validation, paths)
        for label, training in trainings.items():
            experiment.score_trained(section, held_out, label, training, curves=False)
        experiment.score_baselines(section, held_out, sessions_of(drawn.train, paths), curves=False)

    return add_scoring
