"""Indices into MediaPipe's 478-point face mesh. Tables with a row an eye list the image-left eye first."""

import json
from importlib.resources import files

import numpy as np

from emc_gaze.arrays import Array

LANDMARK_COUNT = 478

EYE_CORNERS = np.array([[33, 133], [263, 362]])  # outer, inner
UPPER_LIDS = np.array([[160, 159, 158], [387, 386, 385]])
LOWER_LIDS = np.array([[144, 145, 153], [373, 374, 380]])
PUPILS = np.array([468, 473])
IRISES = np.array([[468, 469, 470, 471, 472], [473, 476, 475, 474, 477]])

_NOSE = [168, 6, 197, 195, 5, 4, 198, 420]
_FOREHEAD = [10, 151, 109, 338, 67, 297, 54, 284]
_TEMPLES = [162, 389, 127, 356, 234, 454, 143, 372, 116, 345]
_SOCKETS = [226, 446, 244, 464]
RIGID = np.array(_NOSE + _FOREHEAD + _TEMPLES + _SOCKETS)

_GRAPH = json.loads(files(__package__).joinpath("landmark_graph.json").read_bytes())
# The 161 landmarks that the networks see: 76 an eye, in mirrored order, then nine anchors.
GRAPH_NODES = np.array(_GRAPH["image_left_eye"] + _GRAPH["image_right_eye"] + _GRAPH["anchors"])
GRAPH_EDGES = np.array(_GRAPH["edges"])  # pairs of mesh indices
NODES_PER_EYE = len(_GRAPH["image_left_eye"])
MIRRORED = np.array(json.loads(files(__package__).joinpath("mesh_mirror.json").read_bytes()))  # each landmark's twin


def _mean_weights(*groups: Array) -> Array:
    weights = np.zeros((len(groups), LANDMARK_COUNT), np.float32)
    for row, group in zip(weights, groups, strict=True):
        row[group] = 1 / group.size
    return weights


# Times landmarks (478, 3), each gives its points in one product: these are needed several times a frame.
EYE_CENTERS = _mean_weights(*EYE_CORNERS)  # (2, 478): midway between each eye's corners
LID_GAPS = _mean_weights(*LOWER_LIDS) - _mean_weights(*UPPER_LIDS)  # (2, 478): from each upper lid to the lower one
PUPIL_OFFSET = np.subtract(*_mean_weights(PUPILS, EYE_CORNERS))  # from the eyes' centres to the pupils
