"""The report's page."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import cycle
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from emc_gaze.analysis.study.report import markup, quality
from emc_gaze.analysis.study.report.looks import SceneFigure
from emc_gaze.analysis.study.report.markup import tag
from emc_gaze.analysis.study.report.scenes import MAX_PATH, Scene, crowding, error_widths, gather
from emc_gaze.analysis.study.result import FAIR, GOOD, VERDICTS, Participant
from emc_gaze.analysis.study.store import Store
from emc_gaze.analysis.study.verdict import LOSS_GRADES
from emc_gaze.analysis.tables import text_files
from emc_gaze.attention import AttentionTarget
from emc_gaze.calibration.routines.report import GRADES
from emc_gaze.camera.photographs import open_picture
from emc_gaze.errors import ImageError
from emc_gaze.geometry.screen import Screen
from emc_gaze.settings import Settings

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MAX_WARNINGS = 8  # of one kind
_MAX_TRANSITIONS = 8
_LEAST_BLUR, _UNMEASURED_BLUR = 0.025, 0.08  # of the screen's width


def write_report(
    store: Store,
    results: Sequence[Participant],
    folder: Path,
    targets: Sequence[AttentionTarget],
    settings: Settings,
    screen: Screen,
) -> list[str]:
    """`folder` is the study's own, with the stimuli. Returns the warnings."""
    report = _Report(store, results, folder, targets)
    sections = [*report.people(), *report.validations(), *report.looks(), *report.timeline()]
    methods = [tag("h2", "Method"), tag("p", _method(report.trusted, results, settings, screen))]
    warnings = tag("ul", (tag("li", each) for each in report.warnings), class_="warnings") if report.warnings else None
    title = f"Gaze study: {folder.name}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", title),
        tag("style", files(__package__).joinpath("style.css").read_text()),
    )
    body = tag("main", tag("h1", title), report.summary(), warnings, sections, methods)
    with text_files(store.folder) as create:
        page = tostring(tag("html", head, tag("body", body), lang="en"), "unicode", method="html")
        create("report.html").write(f"<!doctype html>\n{page}\n")
    for old in store.folder.glob("figures/figure-*.svg"):
        old.unlink()
    for number, figure in enumerate(report.figures, 1):
        with text_files(store.folder / "figures") as create:
            create(f"figure-{number}.svg").write(tostring(figure, "unicode"))
    return report.warnings


class _Report:
    def __init__(
        self, store: Store, results: Sequence[Participant], folder: Path, targets: Sequence[AttentionTarget]
    ) -> None:
        self._store, self._results, self._folder = store, results, folder
        self.trusted = [each for each in results if each.verdict in (GOOD, FAIR)]
        self._pooled = self.trusted or [each for each in results if each.has_tables]
        self._scenes = gather(store, results, self._pooled, targets)
        visited = {name for scene in self._scenes for dwell in scene.dwell_s.values() for name in dwell} - {"screen"}
        names = dict.fromkeys([*(target.name for target in targets), *sorted(visited)])
        self._colours = dict(zip(names, cycle(markup.COLOURS)))
        self.figures: list[Element] = []
        self.warnings = _few(crowding(self._scenes, results))
        if self._pooled and not self.trusted:
            self.warnings.append("Nobody is good or fair, so heat maps and dwell pool data that cannot be trusted.")
        shown = {scene.name.casefold() for scene in self._scenes}
        unknown = dict.fromkeys(name for target in targets for name in target.trials if name.casefold() not in shown)
        self.warnings += _few([f"The targets name the trial “{name}”, which nobody had." for name in unknown if shown])

    def summary(self) -> Iterator[Element]:
        results, counts = self._results, Counter(each.verdict for each in self._results)
        verdicts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
        minutes = sum(each.duration_s for each in results) / 60
        yield tag(
            "p", f"{_counted(len(results), 'participant')}: {verdicts}. {minutes:.1f} minutes tracked.", class_="lead"
        )
        figures = [(f"{len(self.trusted)} of {len(results)}", "good or fair")]
        for name, form in (("accuracy_deg", "{:.1f}°"), ("precision_deg", "{:.1f}°"), ("loss", "{:.0%}")):
            if values := _values(self.trusted, name):
                figures.append((form.format(statistics.median(values)), f"their median {name.removesuffix('_deg')}"))
        yield tag("div", (tag("div", tag("b", value), name) for value, name in figures), class_="figures")

    def people(self) -> Iterator[Element]:
        numbers = {
            "Accuracy": ("accuracy_deg", "{:.1f}°"),
            "Of width": ("accuracy_percent", "{:.1f}%"),
            "Precision": ("precision_deg", "{:.1f}°"),
            "Loss": ("loss", "{:.0%}"),
            "Offset": ("clock_offset_s", "{:+.2f} s"),
        }
        headings = [tag("th", name, class_="number") for name in numbers]
        rows = [tag("tr", tag("th", "Participant"), tag("th", "Verdict"), headings, tag("th", "Reason"))]
        for each in self._results:
            chip = tag(
                "span", each.verdict, class_="verdict", style=f"background:{markup.VERDICT_COLOURS[each.verdict]}"
            )
            texts = [
                "" if getattr(each, name) is None else form.format(getattr(each, name))
                for name, form in numbers.values()
            ]
            cells = [tag("td", text.replace("-", "−"), class_="number") for text in texts]
            reason = tag("td", each.reason, (tag("small", note) for note in each.notes))
            rows.append(tag("tr", tag("td", each.participant), tag("td", chip), cells, reason))
        caption = (
            " Accuracy is the mean error, also given in percent of the screen's width. Precision is the RMS scatter "
            "within a dot. Loss is the share of frames with no valid gaze, blinks included. Offset is how much later "
            "the log's clock reads than the video's; up to half a second is corrected."
        )
        yield tag("h2", "Who can be trusted")
        yield tag(
            "div",
            tag("table", tag("caption", tag("b", "Data quality."), caption), rows, class_="wide"),
            class_="scroll",
        )

    def validations(self) -> Iterator[Element]:
        if (maps := quality.error_maps(self._results)) is not None:
            caption = "Crosses are the dots shown, points the unsmoothed gaze, and lines lead to its mean."
            yield tag("h2", "Validations")
            yield self._figure(maps, "Error on the screen in each validation.", caption)

    def looks(self) -> Iterator[Element]:
        if not self._scenes:
            return
        errors = [error for error in map(error_widths, self._pooled) if error is not None]
        blur = max(statistics.median(errors), _LEAST_BLUR) if errors else _UNMEASURED_BLUR
        width_m, height_m = self._pooled[0].screen_m
        unread = []
        yield tag("h2", "Where they looked")
        for number, scene in enumerate(self._scenes):
            picture = None
            try:
                picture = open_picture(self._folder / scene.stimulus) if scene.stimulus else None
            except ImageError as error:
                unread.append(f"A stimulus is not drawn. {error}".replace(f"{self._folder}/", ""))
            drawing = SceneFigure(scene, f"stimulus-{number}", picture, width_m / height_m, self._colours)
            count = sum(scene.showings[each.participant] > 0 for each in self._pooled)
            caption = (
                f"Pooled over {_counted(count, 'good or fair participant' if self.trusted else 'participant')}. "
                f"Fixation time is blurred by {blur:.1%} of the screen's width. "
                + ("Bars are mean dwell, and points are participants. " if scene.targets or scene.dwell_s else "")
                + f"Scan paths show the first showing, up to {MAX_PATH} fixations; a circle's area is its duration."
            )
            title = f"Gaze in “{scene.name}”." if scene.name else "Gaze in recordings with no trials."
            yield tag("h3", scene.name or "Whole recordings")
            yield self._figure(drawing.draw(self._results, self._pooled, blur), title, caption + _transitions(scene))
        self.warnings += _few([*dict.fromkeys(unread)])

    def timeline(self) -> Iterator[Element]:
        if (drawing := quality.timeline(self._store, self._results, self._colours)) is not None:
            yield tag("h2", "Timeline")
            yield self._figure(drawing, "Each recording.", "Above is what was shown, and below what was looked at.")

    def _figure(self, drawing: Element, title: str, caption: str) -> Element:
        self.figures.append(drawing)
        return tag(
            "figure", drawing, tag("figcaption", tag("b", f"Figure {len(self.figures)}. {title}"), f" {caption}")
        )


def _transitions(scene: Scene) -> str:
    moves = [f"{start} → {end}, {count}" for (start, end), count in scene.transitions.most_common(_MAX_TRANSITIONS)]
    return f" The most frequent transitions: {'; '.join(moves)}." if moves else ""


def _method(trusted: Sequence[Participant], results: Sequence[Participant], settings: Settings, screen: Screen) -> str:
    (good_deg, _), (fair_deg, _), _ = GRADES
    (good_loss, _), (fair_loss, _), _ = LOSS_GRADES
    sentences = [f"Gaze was estimated by emc_gaze with the model “{Path(settings.model).name}”."]
    if tracked := [each for each in results if each.has_tables and each.duration_s]:
        rate_hz = statistics.median(each.frames / each.duration_s for each in tracked)
        distance_m = statistics.median(_values(tracked, "distance_m"))
        sentences.append(f"The median frame rate was {rate_hz:.0f} Hz, at an estimated distance of {distance_m:.2f} m.")
    if screen.size_is_known:
        sentences.append(f"The screen was {100 * screen.size_m[0]:.0f} cm wide.")
    else:
        sentences.append("The screen's size was not given, so degrees rest on an estimate of it.")
    sentences.append(
        f"A participant was rated good with a validated error of at most {good_deg}° and at most {good_loss:.0%} of "
        f"frames lost, and fair with at most {fair_deg}° and {fair_loss:.0%}. Of several validations the worst counted."
    )
    if len(errors_deg := _values(trusted, "accuracy_deg")) > 1:
        mean_deg, deviation_deg = statistics.fmean(errors_deg), statistics.stdev(errors_deg)
        sentences.append(
            f"{len(trusted)} of {len(results)} were good or fair, with an error of "
            f"{mean_deg:.1f}° (SD {deviation_deg:.1f}°)."
        )
    sentences.append(
        f"After smoothing (“{settings.smoothing}”), a fixation was gaze that stayed within "
        f"{settings.fixation_radius_deg:g}° of its mean for at least {1000 * settings.fixation_min_s:.0f} ms. "
        "Dwell went to the most probable target, given each frame's uncertainty."
    )
    return " ".join(sentences)


def _values(results: Iterable[Participant], name: str) -> list[float]:
    return [value for each in results if (value := getattr(each, name)) is not None]


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"


def _few(warnings: list[str]) -> list[str]:
    more = len(warnings) - _MAX_WARNINGS
    return warnings if more <= 0 else [*warnings[:_MAX_WARNINGS], f"There are {more} more like that."]
