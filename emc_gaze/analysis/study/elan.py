"""Each participant's events as tiers for ELAN, in its annotation format 3.0."""

import mimetypes
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from emc_gaze.analysis.study.result import Participant
from emc_gaze.analysis.study.store import Store
from emc_gaze.storage.atomic import write_atomically

_Annotation = tuple[float, float, str]  # start and end in seconds, and the text
_TYPE = "default-lt"
_ROOT = {
    "AUTHOR": "emc_gaze",
    "DATE": "1970-01-01T00:00:00Z",  # The same study gives the same bytes.
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def write_elan(store: Store, results: Sequence[Participant], videos: Mapping[str, Path]) -> list[str]:
    """A file that someone has annotated further is never replaced. Returns a note for each that was spared."""
    folder, written = store.folder / "elan", store.progress / "elan"
    wanted = {f"{result.participant}.eaf": result for result in results if result.has_tables}
    notes = []
    for name in sorted({*wanted, *(path.name for path in written.glob("*.eaf"))}):
        path, copy = folder / name, written / name
        if path.exists() and not (copy.exists() and copy.read_bytes() == path.read_bytes()):
            notes.append(f"elan/{name} has been edited, so it is left as it is. Move it away to get a new one.")
        elif result := wanted.get(name):
            content = _document(store, result, videos.get(result.participant), folder)
            for each in (copy, path):
                with write_atomically(each) as file:
                    file.write(content)
        else:
            path.unlink(missing_ok=True)
            copy.unlink()
    return notes


def _tiers(store: Store, result: Participant) -> dict[str, Iterable[_Annotation]]:
    def events(table: str, text: str) -> Iterable[_Annotation]:
        for row in store.rows(result, table):
            start_s = float(row["stamp_s"])
            yield start_s, start_s + float(row["duration_s"]), text.format_map(row).strip()

    dots = [(each.start_s, each.end_s, each.kind) for each in result.periods if each.kind != "trial"]
    return {
        "trials": [(trial.start_s, trial.end_s, trial.name) for trial in result.trials],
        "dots": dots,
        "targets": events("visits", "{target}"),
        "fixations": events("fixations", "{point_x} {point_y}"),
        "saccades": events("saccades", "{amplitude_deg}°"),
        "blinks": events("blinks", "blink"),
    }


def _document(store: Store, result: Participant, video: Path | None, folder: Path) -> bytes:
    root = Element("ANNOTATION_DOCUMENT", _ROOT)
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if video:
        relative = quote(os.fsencode(os.path.relpath(video, folder)))
        kind = mimetypes.guess_type(video.name)[0] or "video/*"
        SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=video.as_uri(), MIME_TYPE=kind, RELATIVE_MEDIA_URL=relative)
    last_id = SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId")
    slots = SubElement(root, "TIME_ORDER")

    def slot(time_ms: int) -> str:
        name = f"ts{len(slots) + 1}"
        SubElement(slots, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(time_ms))
        return name

    for name, annotations in _tiers(store, result).items():
        tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF=_TYPE, PARTICIPANT=result.participant, TIER_ID=name)
        free_ms = 0  # Within a tier, ELAN allows no overlap and no empty span.
        for start_s, end_s, text in sorted(annotations):
            start_ms, end_ms = max(round(1000 * start_s), free_ms), round(1000 * end_s)
            if start_ms < end_ms:
                times = {"TIME_SLOT_REF1": slot(start_ms), "TIME_SLOT_REF2": slot(end_ms)}
                wrapper = SubElement(tier, "ANNOTATION")
                annotation = SubElement(wrapper, "ALIGNABLE_ANNOTATION", times, ANNOTATION_ID=f"a{len(slots) // 2}")
                SubElement(annotation, "ANNOTATION_VALUE").text = text
                free_ms = end_ms
    last_id.text = str(len(slots) // 2)
    slots[:] = sorted(slots, key=lambda each: int(each.attrib["TIME_VALUE"]))
    SubElement(root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=_TYPE, TIME_ALIGNABLE="true")
    indent(root)
    content: bytes = tostring(root, "UTF-8", xml_declaration=True)
    return content
