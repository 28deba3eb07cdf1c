"""EMC-Gaze's equivariant graph encoder, and the two that it is compared with.

Each takes landmarks (B, 161, 3) and gives a summary (B, 3, width) of the image-left eye, the other eye and the anchors.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from emc_gaze.geometry.mesh import GRAPH_NODES, NODES_PER_EYE
from emc_gaze_training.config import BranchConfig
from emc_gaze_training.networks.branch import mlp
from emc_gaze_training.networks.graph import Graph, graph_edges, mirror_nodes
from emc_gaze_training.networks.normalisation import Standardiser, length

_USUAL_DEGREE = 5


class Encoder(nn.Module):
    def prepare(self, points_m: Tensor) -> None:
        """Take statistics from a sample of the training frames."""


class MessageLayer(nn.Module):
    """One round of messages: φ_e and φ_h of the paper's section 4.3."""

    def __init__(self, width: int, *, reads_lengths: bool) -> None:
        super().__init__()
        # φ_e's first layer is split by input, so that most of it runs once a node instead of once an edge.
        self.sender = nn.Linear(width, width)
        self.receiver = nn.Linear(width, width, bias=False)
        self.length = nn.Parameter(torch.randn(width) * 0.5) if reads_lengths else None
        self.message = nn.Sequential(nn.SiLU(), nn.Linear(width, width), nn.SiLU())
        self.update = nn.Sequential(mlp(2 * width, width), nn.Linear(width, width))
        # Torch's default start shrinks a length's effect at every layer, until bfloat16 rounds it away.
        for layer in (*self.message.modules(), *self.update.modules()):
            if isinstance(layer, nn.Linear):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, graph: Graph, features: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The nodes' new features, and the edges' messages."""
        edges = graph.join(self.sender(features), self.receiver(features))
        if self.length is not None and lengths is not None:
            edges = torch.addmm(edges, lengths, self.length[None])
        messages = self.message(edges)
        return features + self.update(torch.cat([features, graph.collect(messages) / _USUAL_DEGREE], dim=1)), messages


class _GraphEncoder(Encoder):
    identities: Tensor
    pools: Tensor

    def __init__(self, config: BranchConfig, *, reads_lengths: bool) -> None:
        super().__init__()
        nodes, width = torch.arange(len(GRAPH_NODES)), config.node_width
        self.graph = Graph(graph_edges(iris_edges=config.iris_edges, symmetric=config.mirror))
        # Mirrored nodes that share an identity make the two eyes' summaries swap when the face is mirrored.
        twins = nodes.minimum(mirror_nodes()) if config.mirror else nodes
        kinds, identities = torch.unique(twins, return_inverse=True)
        self.embed = nn.Parameter(torch.randn(len(kinds), width))
        self.layers = nn.ModuleList(MessageLayer(width, reads_lengths=reads_lengths) for _ in range(config.layers))
        members = F.one_hot(nodes // NODES_PER_EYE).T.float()
        self.register_buffer("identities", identities, persistent=False)
        self.register_buffer("pools", members / members.sum(dim=1, keepdim=True), persistent=False)

    def _first_features(self, points_m: Tensor) -> Tensor:
        return self.embed[self.identities][:, None].expand(-1, points_m.shape[0], -1).flatten(0, 1)

    def _pool(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            pooled = self.pools @ features.reshape(len(GRAPH_NODES), -1)
        return pooled.reshape(3, -1, int(features.shape[1])).transpose(0, 1)


class Egnn(_GraphEncoder):
    """Node features are invariant under any rigid motion or reflection; coordinates move with it."""

    def __init__(self, config: BranchConfig) -> None:
        super().__init__(config, reads_lengths=True)
        width = config.node_width
        # φ_x. Only features are pooled, so nothing would read the last layer's coordinates.
        self.moves = nn.ModuleList(
            nn.Sequential(mlp(width, width), _small(nn.Linear(width, 1))) for _ in range(config.layers - 1)
        )
        # Gaze changes an edge by a millimetre or less. Raw squared lengths would hide that from the first layers.
        self.standard = Standardiser(len(self.graph.senders))
        self._mirror = config.mirror

    def prepare(self, points_m: Tensor) -> None:
        if self._mirror:
            points_m = torch.cat([points_m, points_m[:, mirror_nodes()]])
        self.standard.prepare(self._edge_lengths_m(self._offsets_m(_rows(points_m))))

    def nodes(self, points_m: Tensor) -> tuple[Tensor, Tensor]:
        """The final features (161, B, width) and coordinates (161, B, 3). Coordinates stay in full precision."""
        features, coordinates_m = self._passed(points_m)
        nodes = len(GRAPH_NODES)
        return features.reshape(nodes, -1, int(features.shape[1])), coordinates_m.reshape(nodes, -1, 3)

    def forward(self, points_m: Tensor) -> Tensor:
        return self._pool(self._passed(points_m)[0])

    def _passed(self, points_m: Tensor) -> tuple[Tensor, Tensor]:
        graph, features, coordinates_m = self.graph, self._first_features(points_m), _rows(points_m)
        for number, layer in enumerate(self.layers):
            offsets_m = self._offsets_m(coordinates_m)
            features, messages = layer(graph, features, self.standard(self._edge_lengths_m(offsets_m)).T.reshape(-1, 1))
            if number < len(self.moves):
                weights = self.moves[number](messages).to(offsets_m.dtype).tanh()
                with torch.autocast(weights.device.type, enabled=False):
                    steps_m = (weights @ weights.new_ones(1, 3)) * offsets_m  # onnxruntime is slow to broadcast
                coordinates_m = coordinates_m + graph.collect(steps_m, mean=True)
        return features, coordinates_m

    def _offsets_m(self, coordinates_m: Tensor) -> Tensor:
        return self.graph.join(-coordinates_m, coordinates_m)

    def _edge_lengths_m(self, offsets_m: Tensor) -> Tensor:
        """As (B, edges). Flattening keeps onnxruntime from moving the transposition, and then broadcasting slowly."""
        edges = int(self.graph.senders.shape[0])
        return length(offsets_m).reshape(edges, -1).T.flatten().reshape(-1, edges)


def _rows(values: Tensor) -> Tensor:
    """Values (B, 161, C) as the graph takes them."""
    return values.transpose(0, 1).flatten(0, 1)


def _small(layer: nn.Linear) -> nn.Linear:
    """Coordinates start nearly at rest."""
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.zeros_(layer.bias)
    return layer


class PlainGnn(_GraphEncoder):
    """The paper's Meta GNN: coordinates are ordinary node features, so a rotation changes everything."""

    def __init__(self, config: BranchConfig) -> None:
        super().__init__(config, reads_lengths=False)
        self.standard = Standardiser(len(GRAPH_NODES), 3)
        self.coordinates = nn.Linear(3, config.node_width, bias=False)

    def prepare(self, points_m: Tensor) -> None:
        self.standard.prepare(points_m)

    def forward(self, points_m: Tensor) -> Tensor:
        features = self._first_features(points_m) + self.coordinates(_rows(self.standard(points_m)))
        for layer in self.layers:
            features, _ = layer(self.graph, features)
        return self._pool(features)


class FlatMlp(Encoder):
    """All coordinates as one vector."""

    def __init__(self, config: BranchConfig) -> None:
        super().__init__()
        self._width = config.node_width
        self.standard = Standardiser(len(GRAPH_NODES), 3)
        self.layers = mlp(3 * len(GRAPH_NODES), 4 * self._width, 3 * self._width)

    def prepare(self, points_m: Tensor) -> None:
        self.standard.prepare(points_m)

    def forward(self, points_m: Tensor) -> Tensor:
        summaries: Tensor = self.layers(self.standard(points_m).flatten(1)).reshape(-1, 3, self._width)
        return summaries
