"""Soft shadows: how much light from each of a fixed set of directions reaches each vertex of a resting head."""

from dataclasses import dataclass
from typing import Any

import moderngl
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze_training.simulator.figure import Figure
from emc_gaze_training.simulator.graphics import context, shader_source
from emc_gaze_training.simulator.lighting import DIRECTIONS
from emc_gaze_training.simulator.person import Person
from emc_gaze_training.simulator.template import Template
from emc_gaze_training.simulator.vectors import smoothstep

_TILES = 9
_TILE_PX = 256
# Looking up a point just off the skin keeps it from shading itself.
_LIFT_MM = 1.0
# Shut lids are looked up in the open head's depth maps, and must clear its lashes' rim.
_SHUT_LIFT_MM = 2.5
# The first directions are those nearest to straight ahead.
_FRONTAL = 12


@dataclass(frozen=True, eq=False)
class Transfer:
    """Rows of one weight per light direction: for every vertex, and for each eye's lid region when it is shut."""

    resting: Array
    shut: tuple[Array, ...]

    def irradiance(self, figure: Figure, light_by_direction: Array) -> Array:
        """Return the RGB light on each vertex."""
        result = self.resting @ light_by_direction
        open_shade, shut_shade = figure.person.appearance.lid_shades
        for lids, shut, lowered in zip(figure.person.lids, self.shut, figure.lowered, strict=True):
            opened = result[lids.region] * open_shade[lids.region]
            result[lids.region] = opened + (shut @ light_by_direction * shut_shade[lids.region] - opened) * lowered
        return np.asarray(result)


class ShadowCaster:
    """Draws all depth maps in one call, looks them up in a second, and reads back once."""

    def __init__(self, template: Template) -> None:
        gl = context()
        defines = {"DIRECTIONS": len(DIRECTIONS), "TILES": _TILES}
        depth = gl.program(
            vertex_shader=shader_source("depth.vert", **defines), fragment_shader=shader_source("depth.frag")
        )
        lookup = gl.program(vertex_shader=shader_source("transfer.vert", **defines), varyings=("transfer",))
        for program in (depth, lookup):
            directions: Any = program["directions"]
            directions.write(DIRECTIONS.tobytes())

        self._atlas = gl.depth_texture((_TILES * _TILE_PX, _TILES * _TILE_PX))
        self._atlas.compare_func = ""
        self._atlas.filter = (moderngl.NEAREST, moderngl.NEAREST)
        self._target = gl.framebuffer(depth_attachment=self._atlas)
        self._idle = gl.simple_framebuffer((4, 4))
        self._probe_count = len(template.vertices_mm) + sum(len(region) for region in template.lid_regions)
        self._vertices = gl.buffer(reserve=template.vertices_mm.nbytes, dynamic=True)
        self._probes = gl.buffer(reserve=self._probe_count * 24, dynamic=True)
        self._result = gl.buffer(reserve=self._probe_count * len(DIRECTIONS) * 4, dynamic=True)
        corners = template.vertices_mm[template.skin_triangles]
        casters = template.skin_triangles[(corners[:, :, 1].min(axis=1) > -110) & (corners[:, :, 2].max(axis=1) > -30)]
        self._draw = gl.vertex_array(depth, [(self._vertices, "3f", "position")], gl.buffer(casters))
        self._look_up = gl.vertex_array(lookup, [(self._probes, "3f 3f", "position", "normal")])

    def cast(self, person: Person) -> Transfer:
        """Compute a person's transfer."""
        template, anatomy = person.template, person.anatomy
        shut = anatomy.vertices_mm.copy()
        for lids in person.lids:
            shut[lids.region] = lids.shut_mm
        shut_normals = template.normals(shut)
        probes = [np.c_[anatomy.vertices_mm + _LIFT_MM * anatomy.normals, anatomy.normals]]
        probes += [np.c_[shut + _SHUT_LIFT_MM * shut_normals, shut_normals][region] for region in template.lid_regions]

        self._vertices.write(anatomy.vertices_mm)
        self._probes.write(np.concatenate(probes).astype(np.float32))
        self._target.use()
        self._target.clear()
        # A closed head needs only the faces turned to the light.
        context().enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        context().front_face = "ccw"
        self._draw.render(instances=len(DIRECTIONS))
        # Sampling a texture that is also the bound target is undefined, even with nothing drawn.
        self._idle.use()
        self._atlas.use(0)
        self._look_up.transform(self._result, moderngl.POINTS, self._probe_count, instances=len(DIRECTIONS))
        raw = np.frombuffer(self._result.read(), np.float32).reshape(len(DIRECTIONS), -1).T

        resting_raw, *shut_raw = np.split(raw, np.cumsum([len(probe) for probe in probes[:-1]]))
        resting = np.asarray(template.smoothing @ np.ascontiguousarray(resting_raw), np.float32)
        for ball in template.eyeballs:
            resting[ball] = _fill_hidden(anatomy.vertices_mm[ball], resting_raw[ball])
        shut_rows = []
        for region, rows in zip(template.lid_regions, shut_raw, strict=True):
            # Only the upper lid unfolds.
            share = (template.upper_share * smoothstep(16, 9, template.along_upper_mm))[region, None]
            shut_rows.append((resting[region] + share * (0.9 * rows - resting[region])).astype(np.float32))
        return Transfer(resting, tuple(shut_rows))


def _fill_hidden(vertices_mm: Array, transfer: Array) -> Array:
    """Lend the light of an eyeball's open part to the rest, which moving lids lay bare."""
    frontal = transfer[:, :_FRONTAL].mean(axis=1)
    lit = np.argsort(-frontal)[: max(int((frontal > 0.3).sum()), 8)]
    weights = np.exp(-np.linalg.norm(vertices_mm[:, None] - vertices_mm[lit], axis=2) / 2.5)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True) @ transfer[lit])
