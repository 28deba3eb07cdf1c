"""Indices into MediaPipe's 478-point face mesh. Tables with a row an eye list the image-left eye first."""

import json
from importlib.resources import files

import numpy as np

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
