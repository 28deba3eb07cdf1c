"""The models that the study trains, and the names under which its results are kept."""

from collections.abc import Sequence
from dataclasses import dataclass

from emc_gaze.settings import refuse_unknown

PROTOCOL, BENCHMARK, ABLATIONS = "protocol", "benchmark", "ablations"
SPLITS = ("split-1", "split-2", "split-3")
PUBLISHED_SIZE = "paper config, untrained"


@dataclass(frozen=True)
class Variant:
    key: str
    label: str
    overrides: tuple[str, ...] = ()


EMC = Variant("emc", "EMC-Gaze")
SCREEN_HEAD = Variant("screen-head", "EMC-Gaze, paper's head", ("coarse.head=screen",))
META_GNN = Variant("meta-gnn", "Meta GNN", ("coarse.encoder=gnn", "loss.consistency=0"))
METHODS = (EMC, SCREEN_HEAD, META_GNN)

NO_CONTINUITY = Variant("no-continuity", "No pursuit continuity loss", ("loss.continuity=0",))
NO_CONSISTENCY = Variant("no-consistency", "No consistency loss", ("loss.consistency=0",))
NO_INVARIANTS = Variant("no-iris-invariants", "No iris-distance invariants", ("coarse.iris_invariants=false",))
NO_POSE_RESIDUAL = Variant("no-pose-residual", "No pose residual", ("coarse.pose_residual=false",))
MLP = Variant("mlp", "MLP in place of the graph encoder", ("coarse.encoder=mlp",))
NO_ENCODER = Variant("no-encoder", "No encoder", ("coarse.encoder=none",))
NO_IRIS_EDGES = Variant("no-iris-edges", "Published graph, without iris edges", ("coarse.iris_edges=false",))
NO_DIRECTION = Variant("no-direction", "No 3D direction loss", ("loss.direction=0",))
ABLATED = (NO_CONTINUITY, NO_CONSISTENCY, NO_INVARIANTS, NO_POSE_RESIDUAL, MLP, NO_ENCODER, NO_IRIS_EDGES, NO_DIRECTION)

VARIANTS = (*METHODS, *ABLATED)


def choose(only: Sequence[str]) -> Sequence[str]:
    """The keys of the variants and splits to train: all of them, unless some are named."""
    known = [*(variant.key for variant in VARIANTS), *SPLITS]
    refuse_unknown("training", only, known)
    return only or known
