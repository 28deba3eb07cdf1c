"""Figures of where people looked: heat maps, dwell and scan paths."""

import math
from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from emc_gaze.analysis.study.report import markup
from emc_gaze.analysis.study.report.markup import INK, MUTED, WIDTH, axis, figure, label, line, panel, tag
from emc_gaze.analysis.study.report.scenes import HEAT_CELLS, Scene
from emc_gaze.analysis.study.result import Participant
from emc_gaze.attention import SCREEN

_Size = tuple[float, float]
_GAP = 15
_HEAT_SIZE = (520, 420)  # at most
_PICTURE_PX = 1280
# From no fixation to the most: red, green, blue and opacity. Brightness falls, so it also reads in grey.
_HEAT = np.array([(255, 240, 130, 0), (254, 204, 92, 150), (253, 141, 60, 185), (227, 60, 40, 200), (128, 0, 38, 215)])


class SceneFigure:
    """`key` is unique in the page. A `picture` is shown whole and centred on the screen."""

    def __init__(
        self, scene: Scene, key: str, picture: Image.Image | None, aspect: float, colours: Mapping[str, str]
    ) -> None:
        self._scene, self._key, self._picture, self._aspect, self._colours = scene, key, picture, aspect, colours

    def draw(self, everyone: Sequence[Participant], pooled: Sequence[Participant], blur_widths: float) -> Element:
        width = min(_HEAT_SIZE[0], _HEAT_SIZE[1] * self._aspect)
        size = width, width / self._aspect
        heat = tag("image", href=self._heat(blur_widths), width=size[0], height=size[1], preserveAspectRatio="none")
        parts = [
            self._definitions(),
            _heading(0, 12, "a", "Fixation time"),
            panel(0, 22, size, self._ground(size), heat, self._areas(size, named=True)),
            *_heat_key(size[0]),
        ]
        dwell, dwell_bottom = self._dwell(size[0] + 30, size[1], [each.participant for each in pooled])
        y = max(size[1] + 22, dwell_bottom) + 30
        parts += [*dwell, _heading(0, y, "c" if dwell else "b", "Scan paths")]
        viewers = [each for each in everyone if each.participant in self._scene.showings]
        columns = 6 if self._aspect < 1 else 3 if len(viewers) <= 3 else 4
        width = (WIDTH - _GAP * (columns - 1)) / columns
        size = width, width / self._aspect
        for number, result in enumerate(viewers):
            left, top = number % columns * (width + _GAP), y + 28 + number // columns * (size[1] + 30)
            path = self._path(result.participant, size)
            parts += [
                label(left, top - 6, result.participant, room=width - 80),
                label(left + width, top - 6, result.verdict, "end", fill=markup.VERDICT_COLOURS[result.verdict]),
                panel(left, top, size, self._ground(size, 0.55), self._areas(size, named=False), path),
            ]
        return figure(y + math.ceil(len(viewers) / columns) * (size[1] + 30), parts)

    def _definitions(self) -> Element:
        if self._picture is None:
            return tag("defs")
        self._picture.thumbnail((_PICTURE_PX, _PICTURE_PX))
        url = markup.data_url(self._picture, "jpeg")
        return tag("defs", tag("image", id=self._key, href=url, width=round(1000 * self._aspect), height=1000))

    def _ground(self, size: _Size, opacity: float = 1.0) -> Element | None:
        if self._picture is None:
            return None
        return tag("use", href=f"#{self._key}", transform=f"scale({size[1] / 1000:.5f})", opacity=opacity)

    def _heat(self, blur_widths: float) -> str:
        density = gaussian_filter(
            self._scene.heat, HEAT_CELLS * blur_widths * np.array([self._aspect, 1]), mode="constant"
        )
        shares, stops = density / (density.max() or 1), np.linspace(0, 1, len(_HEAT))
        rgba = np.stack([np.interp(shares, stops, channel) for channel in _HEAT.T], axis=-1)
        return markup.data_url(Image.fromarray(rgba.astype(np.uint8)), "png")

    def _areas(self, size: _Size, *, named: bool) -> Iterator[Element]:
        for area in self._scene.areas:
            corners, colour = np.multiply(area.screen_polygon, size), self._colours[area.name]
            yield tag(
                "polygon", points=markup.points_of(corners), fill="none", stroke=colour, stroke_width=2 if named else 1
            )
            if named:
                x, y = corners[:, 0].mean(), min(corners[:, 1].max(), size[1]) - 6
                halo = {"stroke": "white", "stroke_width": 3, "paint_order": "stroke", "stroke_linejoin": "round"}
                yield label(x, y, area.name, "middle", max(np.ptp(corners[:, 0]), 60), font_weight="bold", **halo)

    def _path(self, who: str, size: _Size) -> Iterator[Element]:
        fixations = np.reshape(self._scene.paths[who], (-1, 3))
        places = fixations[:, :2].clip(-1, 2) * size
        yield tag("polyline", points=markup.points_of(places), fill="none", stroke=INK, stroke_opacity=0.6)
        for number, ((x, y), duration_s) in enumerate(zip(places.tolist(), fixations[:, 2], strict=True), 1):
            radius = size[0] / 22 * math.sqrt(min(duration_s, 3))
            yield tag("circle", cx=x, cy=y, r=radius, fill=INK, fill_opacity=0.75, stroke="white")
            if radius > 5:
                yield label(x, y + 3.2, str(number), "middle", font_size=9, fill="white")

    def _dwell(self, left: float, height: float, pooled: Sequence[str]) -> tuple[list[Element], float]:
        """Its parts, and their lower edge."""
        scene = self._scene
        viewers = [who for who in pooled if scene.showings[who]]
        visited = {name for who in viewers for name, dwell_s in scene.dwell_s[who].items() if dwell_s}
        names = [*dict.fromkeys([*(target.name for target in scene.targets), *sorted(visited, key=_screen_last)])]
        if not (viewers and names):
            return [], 0.0
        dwells_s = np.array([[scene.dwell_s[who][name] for who in viewers] for name in names], float)
        row = min(max((height - 36) / len(names), 20), 90)
        zero, right, bottom = left + 105, WIDTH - 12, 22 + row * len(names)
        most_s = max(1.08 * dwells_s.max(), 0.1)
        parts = [_heading(left, 12, "b", "Dwell"), *axis(zero, right, 22, bottom, most_s, "Seconds in a trial")]
        for number, (name, own_s) in enumerate(zip(names, dwells_s, strict=True)):
            y, xs = 22 + row * (number + 0.5), zero + (right - zero) * own_s / most_s
            colour, half = self._colours.get(name, "#aab1bc"), min(row - 6, 36) / 2
            shown = "rest of screen" if name == SCREEN and name not in self._colours else name
            parts += [
                label(zero - 8, y + 4, shown, "end", 100),
                tag(
                    "rect",
                    x=zero,
                    y=y - half,
                    width=xs.mean() - zero,
                    height=2 * half,
                    fill=colour,
                    fill_opacity=0.5,
                ),
                line(xs.mean(), y - half, xs.mean(), y + half, colour, stroke_width=2.5),
            ]
            for who, x, spread in zip(viewers, xs, np.linspace(-1, 1, len(xs) + 2)[1:], strict=False):
                dot = {
                    "cx": x,
                    "cy": y + spread * half,
                    "r": 3,
                    "fill": INK,
                    "stroke": "white",
                    "stroke_width": 0.7,
                }
                parts.append(tag("circle", tag("title", who), **dot))
        return parts, bottom + 36


def _screen_last(name: str) -> tuple[bool, str]:
    return name == SCREEN, name


def _heading(x: float, y: float, letter: str, text: str) -> Element:
    return tag("text", tag("tspan", letter, font_weight="bold"), tag("tspan", text, dx=8), x=x, y=y, font_size=13)


def _heat_key(right: float) -> Iterator[Element]:
    ramp = Image.fromarray(_HEAT[None].astype(np.uint8)).resize((64, 1), Image.Resampling.BILINEAR)
    url = markup.data_url(ramp, "png")
    yield tag("image", href=url, x=right - 102, y=4, width=70, height=9, preserveAspectRatio="none")
    yield label(right - 106, 12, "none", "end", font_size=11, fill=MUTED)
    yield label(right, 12, "most", "end", font_size=11, fill=MUTED)
