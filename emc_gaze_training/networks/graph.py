"""The landmark graph, and moving values between its nodes and its edges.

Values are matrices, with a row for each node or edge and each face of the batch, in that order. A gather then copies
whole blocks, and a layer is one matrix product: onnxruntime takes longer to broadcast a bias than to multiply.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from emc_gaze.geometry.mesh import GRAPH_EDGES, GRAPH_NODES, NODES_PER_EYE

NODE_OF = {int(index): node for node, index in enumerate(GRAPH_NODES)}  # by mesh index

# The tessellation gives the irises and six anchors no edge. Mesh indices of the image-left side; mirrored below.
_ADDED = {
    468: [469, 470, 471, 472, 33, 133, 159, 145],
    469: [133, 157, 154],
    470: [160, 159, 158],
    471: [33, 161, 163],
    472: [144, 145, 153],
    4: [9, 152, 128],
    234: [143, 111, 58],
    58: [152],
}
_MIRRORED_ANCHORS = {234: 454, 454: 234, 58: 288, 288: 58}


def mirror_nodes() -> Tensor:
    """Each node's mirror image."""
    eye = torch.arange(NODES_PER_EYE)
    anchors = [NODE_OF[_MIRRORED_ANCHORS.get(index, index)] for index in GRAPH_NODES[2 * NODES_PER_EYE :].tolist()]
    return torch.cat([eye + NODES_PER_EYE, eye, torch.tensor(anchors)])


def graph_edges(*, iris_edges: bool, symmetric: bool) -> Tensor:
    """Sender and receiver (2, edges), both ways. `symmetric` adds the two mirror images that the mesh lacks."""
    published = torch.tensor([[NODE_OF[first], NODE_OF[second]] for first, second in GRAPH_EDGES.tolist()])
    added = torch.tensor([[NODE_OF[index], NODE_OF[other]] for index, others in _ADDED.items() for other in others])
    parts = [published]
    if symmetric:
        parts.append(mirror_nodes()[published])
    if iris_edges:
        parts += [added, mirror_nodes()[added]]
    pairs = torch.cat(parts)
    edges: Tensor = torch.unique(torch.cat([pairs, pairs.flip(1)]), dim=0).T.contiguous()
    return edges


class Graph(nn.Module):
    senders: Tensor
    receivers: Tensor
    degrees: Tensor
    slots: Tensor
    sent_by: Tensor
    received_by: Tensor

    def __init__(self, edges: Tensor) -> None:
        super().__init__()
        sent_by, received_by = F.one_hot(edges, len(GRAPH_NODES)).float()
        degrees = received_by.sum(dim=0)
        # Each node's incoming edges, padded to the largest degree with the number of a row of zeros.
        in_use, incoming = received_by.sort(dim=0, descending=True, stable=True)
        self._edge_count, self._max_degree = edges.shape[1], int(degrees.max())
        tables = {
            "senders": edges[0],
            "receivers": edges[1],
            "degrees": degrees[:, None].clamp(min=1),
            "slots": incoming.where(in_use > 0, edges.shape[1])[: self._max_degree].flatten(),
            "sent_by": sent_by.bfloat16(),
            "received_by": received_by.bfloat16(),
        }
        for name, table in tables.items():
            self.register_buffer(name, table.clone(), persistent=False)

    def join(self, at_sender: Tensor, at_receiver: Tensor) -> Tensor:
        """For each edge, the sum of a value of its sender and one of its receiver."""
        sent, received = at_sender.reshape(len(GRAPH_NODES), -1), at_receiver.reshape(len(GRAPH_NODES), -1)
        # In bfloat16 a gather's gradient is a slow, rounding scatter; a dense product is one fast kernel each way.
        if sent.dtype == torch.bfloat16:
            sums = torch.cat([self.sent_by, self.received_by], dim=1) @ torch.cat([sent, received])
        else:
            sums = sent.index_select(0, self.senders) + received.index_select(0, self.receivers)
        return sums.reshape(-1, int(at_sender.shape[1]))

    def collect(self, values: Tensor, *, mean: bool = False) -> Tensor:
        """For each node, the sum over its incoming edges, or their mean."""
        by_edge = values.reshape(self._edge_count, -1)
        if values.dtype == torch.bfloat16:
            sums = self.received_by.T @ by_edge
        elif self.training:
            sums = by_edge.new_zeros(len(GRAPH_NODES), by_edge.shape[1]).index_add_(0, self.receivers, by_edge)
        else:
            # onnxruntime has no fast scatter.
            incoming = torch.cat([by_edge, by_edge[:1] * 0]).index_select(0, self.slots)
            sums = incoming.new_ones(1, self._max_degree) @ incoming.reshape(self._max_degree, -1)
        sums = sums.reshape(len(GRAPH_NODES), -1)
        return (sums / self.degrees if mean else sums).reshape(-1, int(values.shape[1]))
