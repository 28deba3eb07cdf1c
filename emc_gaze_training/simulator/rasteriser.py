"""Draws one figure with OpenGL: the head, the eyes again at a finer scale, the glasses, and one read-back."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import moderngl
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze_training.simulator import uniforms
from emc_gaze_training.simulator.appearance import IRIS_MAP_PX, SKIN_MAP_PX
from emc_gaze_training.simulator.figure import Figure
from emc_gaze_training.simulator.graphics import Program, context
from emc_gaze_training.simulator.lighting import Illumination
from emc_gaze_training.simulator.person import Person
from emc_gaze_training.simulator.shadows import ShadowCaster, Transfer
from emc_gaze_training.simulator.template import Template
from emc_gaze_training.simulator.view import Box, View

# Light that has scattered within the skin, and so reaches its shadows.
_SCATTER = np.array([0.05, 0.028, 0.022], np.float32)
_LASH_ALBEDO = np.array([0.008, 0.006, 0.005])
_FRINGE_STRAND_MM = 0.45
_TEXTURE_UNITS = {"skin_map": 0, "iris_map": 1, "head_colour_map": 2, "head_depth_map": 3, "strip_colour_map": 4}


class _Canvas:
    """A render target that grows to the largest size asked of it."""

    def __init__(self, dtype: str) -> None:
        self._dtype = dtype
        self._allocate(512, 512)

    def _allocate(self, width: int, height: int) -> None:
        self.colour = context().texture((width, height), 4, dtype=self._dtype)
        self.depth = context().depth_texture((width, height))
        self.depth.compare_func = ""
        self.depth.filter = (moderngl.NEAREST, moderngl.NEAREST)
        self.target = context().framebuffer(self.colour, self.depth)

    def begin(self, width: int, height: int) -> None:
        if width > self.colour.width or height > self.colour.height:
            # Powers of two keep texture coordinates exact, so that a frame does not depend on earlier ones.
            size = [1 << (max(sides) - 1).bit_length() for sides in zip((width, height), self.colour.size, strict=True)]
            self.target.release()
            self.colour.release()
            self.depth.release()
            self._allocate(*size)
        self.target.viewport = (0, 0, width, height)
        self.target.use()
        self.target.clear(viewport=(0, 0, min(width + 2, self.colour.width), min(height + 2, self.colour.height)))


class _Stream:
    """Geometry that is replaced for every frame."""

    def __init__(self, program: Program, layout: str, *attributes: str) -> None:
        self._buffer = context().buffer(reserve=1024, dynamic=True)
        self.array = context().vertex_array(program.handle, [(self._buffer, layout, *attributes)])

    def write(self, rows: Array) -> None:
        self._buffer.orphan(rows.nbytes)
        self._buffer.write(rows)


@dataclass(frozen=True, eq=False)
class _Job:
    figure: Figure
    light: Illumination
    view: View
    eyes: list[dict[str, Any]]
    lash_ends: int


class Rasteriser:
    """The GPU's side of the simulator."""

    def __init__(self, template: Template) -> None:
        gl = context()
        self._transfer = lru_cache(maxsize=8)(ShadowCaster(template).cast)
        self._loaded: Person | None = None
        self._eye, self._strand, self._prop = Program("eye"), Program("strand"), Program("prop")
        # Pairs hold the variant without glasses, then that with them.
        self._skin = (Program("skin"), Program("skin", FRAME_SHADOWS=1))
        self._compose = (Program("compose"), Program("compose", GLASSES=1))
        for program in (self._eye, *self._skin, *self._compose):
            program.set(_TEXTURE_UNITS)

        self._moving = gl.buffer(reserve=2 * template.vertices_mm.nbytes, dynamic=True)
        self._fixed = gl.buffer(reserve=3 * template.vertices_mm.nbytes, dynamic=True)
        moving = (self._moving, "3f 3f", "position", "irradiance")
        fixed = (self._fixed, "3f 3f 3f", "albedo", "normal", "surface")
        skin_indices = gl.buffer(template.skin_triangles)
        self._skins = [gl.vertex_array(skin.handle, [moving, fixed], skin_indices) for skin in self._skin]
        self._eyes = [gl.vertex_array(self._eye.handle, [moving], gl.buffer(each)) for each in template.eye_triangles]
        self._strands = _Stream(self._strand, "3f", "position")
        self._props = _Stream(self._prop, "3f 3f 3f", "position", "normal", "albedo")
        corners = gl.buffer(np.array([-1, -1, 3, -1, -1, 3], np.float32))
        self._covers = [gl.vertex_array(compose.handle, [(corners, "2f", "corner")]) for compose in self._compose]

        self._skin_map, self._iris_map = gl.texture((SKIN_MAP_PX,) * 2, 4), gl.texture((IRIS_MAP_PX,) * 2, 4)
        self._skin_map.repeat_x = self._skin_map.repeat_y = False
        self._head, self._strip, self._output = _Canvas("f2"), _Canvas("f2"), _Canvas("f1")

    def draw(self, figure: Figure, light: Illumination, view: View, box: Box, screen_corners_m: Array | None) -> Array:
        """Return the figure within `box` as 8-bit RGBA with premultiplied alpha."""
        transfer = self._transfer(figure.person)
        lash_ends = self._upload(figure, light, transfer)
        variant = int(figure.glasses is not None)
        shared = uniforms.of_frame(figure, light, screen_corners_m)
        for program in (self._skin[variant], self._compose[variant], self._eye, self._prop):
            program.set(shared)
        job = _Job(figure, light, view, [uniforms.of_eye(figure, eye) for eye in range(2)], lash_ends)

        head_scale = 2 if view.px_per_mm < 0.7 else 1
        strip_scale = 4 if view.px_per_mm < 1 else 3 if view.px_per_mm < 1.8 else 2
        margins = np.concatenate([*figure.person.template.upper_margins, *figure.person.template.lower_margins])
        strip = view.box_around(figure.vertices_mm[margins], 8 * view.px_per_mm + 2).within(box)
        self._draw_pass(job, self._head, box, head_scale)
        if not strip.empty:
            self._draw_pass(job, self._strip, strip, strip_scale)

        self._output.begin(box.width, box.height)
        context().enable_only(moderngl.NOTHING)
        self._head.colour.use(_TEXTURE_UNITS["head_colour_map"])
        self._head.depth.use(_TEXTURE_UNITS["head_depth_map"])
        self._strip.colour.use(_TEXTURE_UNITS["strip_colour_map"])
        self._compose[variant].set(
            {
                "box_size": (box.width, box.height),
                "strip_box": np.subtract(strip, [box.left, box.top] * 2),
                "head_uv_per_px": np.divide(head_scale, self._head.colour.size),
                "strip_uv_per_px": np.divide(strip_scale, self._strip.colour.size),
                "clip_from_model": view.clip_from_model(box),
                "ray_from_px": view.ray_from_px(box),
                "px_per_mm": view.px_per_mm,
            }
        )
        self._covers[variant].render()
        pixels = self._output.target.read((0, 0, box.width, box.height), components=4)
        return np.frombuffer(pixels, np.uint8).reshape(box.height, box.width, 4)

    def _upload(self, figure: Figure, light: Illumination, transfer: Transfer) -> int:
        """Send the frame's geometry, and return how many of the strands' ends are lashes."""
        person = figure.person
        if person is not self._loaded:
            self._fixed.write(np.hstack([person.appearance.albedo, person.anatomy.normals, person.appearance.surface]))
            self._skin_map.write(person.appearance.skin_map)
            self._iris_map.write(person.appearance.iris_map)
            self._loaded = person
        self._skin_map.use(_TEXTURE_UNITS["skin_map"])
        self._iris_map.use(_TEXTURE_UNITS["iris_map"])

        irradiance = transfer.irradiance(figure, light.by_direction)
        level = float(light.mean_irradiance.mean())
        irradiance += np.minimum(irradiance[:, :1] * 8 + 0.2 * level, level) * _SCATTER
        self._moving.write(np.hstack([figure.vertices_mm, irradiance]))
        lashes = person.lashes.segments_mm(figure.vertices_mm, figure.lowered)
        self._strands.write(np.concatenate([lashes, person.fringe_mm]))
        self._props.write(figure.props)
        return len(lashes)

    def _draw_pass(self, job: _Job, canvas: _Canvas, box: Box, scale: int) -> None:
        gl, person = context(), job.figure.person
        variant = int(job.figure.glasses is not None)
        canvas.begin(box.width * scale, box.height * scale)
        projection = {"clip_from_model": job.view.clip_from_model(box)}
        for program in (self._skin[variant], self._eye, self._prop, self._strand):
            program.set(projection)

        gl.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        # Row 0 is the image's top, which mirrors the winding.
        gl.front_face = "cw"
        self._skins[variant].render()
        for values, eyeball in zip(job.eyes, self._eyes, strict=True):
            self._eye.set(values)
            eyeball.render()
        gl.enable_only(moderngl.DEPTH_TEST)
        self._props.array.render(vertices=len(job.figure.props))

        gl.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        gl.blend_func = (moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA)
        # Strands that wrote depth would hide each other instead of adding up.
        canvas.target.depth_mask = False
        for first, count, albedo, width_mm in (
            (0, job.lash_ends, _LASH_ALBEDO, person.lashes.width_mm),
            (job.lash_ends, len(person.fringe_mm), 0.7 * person.appearance.hair, _FRINGE_STRAND_MM),
        ):
            if count:
                opacity = min(width_mm * scale * job.view.px_per_mm, 1.0)
                self._strand.set({"strand_colour": (*(albedo * job.light.mean_irradiance), opacity)})
                self._strands.array.render(moderngl.LINES, vertices=count, first=first)
        canvas.target.depth_mask = True


@lru_cache(maxsize=2)
def rasteriser_for(template: Template) -> Rasteriser:
    """Return this process's rasteriser for a head model."""
    return Rasteriser(template)
