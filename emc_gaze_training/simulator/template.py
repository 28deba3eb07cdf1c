"""The mean head and everything about its mesh that all identities share. Model frame, millimetres."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from emc_gaze.arrays import Array, unit
from emc_gaze_training.simulator.head_files import find_head, read_head
from emc_gaze_training.simulator.vectors import smoothstep

SKIN_VERTICES = 11248
# Eye 0 is the person's right (MediaPipe's iris 468), eye 1 their left (473).
EYE_SIDES = (-1, 1)
_SCLERAS = (np.arange(23021, 23791), np.arange(21451, 22221))
# dlib landmarks along each lid, from the inner corner to the outer.
_UPPER_LANDMARKS = ([39, 38, 37, 36], [42, 43, 44, 45])
_LOWER_LANDMARKS = ([39, 40, 41, 36], [42, 47, 46, 45])


@dataclass(frozen=True, eq=False)
class Template:
    """ICT-FaceKit's skin and two eyeballs. Pairs hold the right eye, then the left."""

    vertices_mm: Array
    identity_modes_mm: Array
    shapes_mm: dict[str, Array]
    landmarks: Array
    skin_triangles: Array
    eye_triangles: tuple[Array, ...]
    eyeballs: tuple[Array, ...]
    upper_margins: tuple[Array, ...]
    lower_margins: tuple[Array, ...]
    # Per vertex: distance to the lid margins, straight and along the skin.
    to_upper_mm: Array
    to_lower_mm: Array
    along_upper_mm: Array
    along_lower_mm: Array
    # Per vertex: 1 on the upper lid's side of the eye, 0 on the lower lid's.
    upper_share: Array
    # The skin vertices that move with each eye's lids.
    lid_regions: tuple[Array, ...]
    # Per vertex: how far it stays with the trunk when the head turns.
    trunk_share: Array
    smoothing: sparse.csr_matrix
    triangles: Array
    incidence: sparse.csr_matrix

    def both_sides(self, name: str) -> Array:
        """Return an expression shape applied to both halves of the face."""
        return np.asarray(self.shapes_mm[f"{name}_L"] + self.shapes_mm[f"{name}_R"])

    def normals(self, vertices_mm: Array) -> Array:
        """Return unit vertex normals for one shape of this mesh."""
        first, second, third = (vertices_mm.take(corner, axis=0) for corner in self.triangles.T)
        return unit(self.incidence @ np.cross(second - first, third - first)).astype(np.float32)


def load_template(folder: Path | None = None) -> Template:
    """Load the head model, once per process, from `folder` or from where `find_head` looks."""
    return _load(find_head(folder).resolve())


@lru_cache(maxsize=2)
def _load(folder: Path) -> Template:
    head = read_head(folder)
    kept = np.concatenate([np.arange(SKIN_VERTICES), *_SCLERAS])
    renumbered = np.full(len(head["v"]), -1)
    renumbered[kept] = np.arange(len(kept))
    vertices = head["v"][kept]
    triangles = renumbered[head["tri"]]
    triangles = triangles[triangles.min(axis=1) >= 0].astype(np.int32)
    skin = triangles[triangles.max(axis=1) < SKIN_VERTICES]
    eyeballs = tuple(renumbered[sclera] for sclera in _SCLERAS)
    in_front = vertices[triangles, 2].max(axis=1) > 79

    edges = _edge_lengths(vertices, skin)
    upper = tuple(_shortest_path(edges, head["lm68"][stops]) for stops in _UPPER_LANDMARKS)
    lower = tuple(_shortest_path(edges, head["lm68"][stops]) for stops in _LOWER_LANDMARKS)
    along_upper, along_lower = _distance_along(edges, upper), _distance_along(edges, lower)
    neighbours = (edges > 0).astype(np.float32) + sparse.eye(len(vertices), dtype=np.float32)
    x, y, z = vertices.T
    near_lids = np.minimum(along_upper, along_lower) < 24
    corners = (triangles.ravel(), np.repeat(np.arange(len(triangles)), 3))
    return Template(
        vertices_mm=vertices,
        identity_modes_mm=head["idn"].take(kept, axis=1).astype(np.float32),
        shapes_mm=dict(zip(map(str, head["ex_names"]), head["ex"].take(kept, axis=1).astype(np.float32), strict=True)),
        landmarks=head["lm68"],
        skin_triangles=skin,
        eye_triangles=tuple(triangles[np.isin(triangles[:, 0], ball) & in_front] for ball in eyeballs),
        eyeballs=eyeballs,
        upper_margins=upper,
        lower_margins=lower,
        to_upper_mm=_distance_to(vertices, upper),
        to_lower_mm=_distance_to(vertices, lower),
        along_upper_mm=along_upper,
        along_lower_mm=along_lower,
        upper_share=smoothstep(-0.5, 0.5, (along_lower - along_upper) / (along_lower + along_upper + 0.3)),
        lid_regions=tuple(np.flatnonzero(near_lids & (x * side > 0)) for side in EYE_SIDES),
        trunk_share=smoothstep(-60, -150, y + np.maximum(z - 20, 0) * 1.1).astype(np.float32),
        smoothing=sparse.csr_matrix(sparse.diags(1 / np.asarray(neighbours.sum(axis=1)).ravel()) @ neighbours),
        triangles=triangles,
        incidence=sparse.csr_matrix((np.ones(triangles.size, np.float32), corners), (len(vertices), len(triangles))),
    )


def _edge_lengths(vertices: Array, triangles: Array) -> sparse.csr_matrix:
    pairs = np.concatenate([triangles[:, :2], triangles[:, 1:], triangles[:, ::2]])
    first, second = np.unique(np.sort(pairs, axis=1), axis=0).T
    lengths = np.linalg.norm(vertices[first] - vertices[second], axis=1)
    one_way = sparse.csr_matrix((lengths, (first, second)), shape=(len(vertices), len(vertices)))
    return sparse.csr_matrix(one_way + one_way.T)


def _shortest_path(edges: sparse.csr_matrix, stops: Array) -> Array:
    path = [stops[0]]
    for stop in stops[1:]:
        towards_stop = dijkstra(edges, indices=stop, return_predecessors=True, limit=40)[1]
        while path[-1] != stop:
            path.append(towards_stop[path[-1]])
    return np.array(path)


def _distance_along(edges: sparse.csr_matrix, margins: tuple[Array, ...]) -> Array:
    distance = dijkstra(edges, indices=np.concatenate(margins), min_only=True)
    return np.asarray(np.minimum(distance, 1000), np.float32)


def _distance_to(vertices: Array, margins: tuple[Array, ...]) -> Array:
    # The first three vertices rim the caruncle, where no lashes grow.
    points = [np.linspace(start, end, 6) for margin in margins for start, end in pairwise(vertices[margin[3:]])]
    return np.asarray(cKDTree(np.concatenate(points)).query(vertices)[0], np.float32)
