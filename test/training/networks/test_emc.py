import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from training import small

from emc_gaze.geometry.angles import angles_from_direction, direction_from_angles
from emc_gaze.geometry.mesh import GRAPH_NODES, IRISES
from emc_gaze_training.config import load_config
from emc_gaze_training.networks.emc import Emc
from emc_gaze_training.networks.eye_geometry import canonical, view_from_head
from emc_gaze_training.networks.graph import NODE_OF, Graph, graph_edges, mirror_nodes
from emc_gaze_training.networks.normalisation import EYE_SPAN_M, centered, in_face_basis


def network(*overrides, name="emc"):
    return small.learner(small.config(name, *overrides)).branches["coarse"].network


def rigid_motion(seed):
    shift_m = np.random.default_rng(seed).normal(0, 0.3, 3)
    return torch.tensor(Rotation.random(None, seed).as_matrix()), torch.tensor(shift_m)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("handedness", [1, -1])
def test_coordinates_follow_a_rigid_motion_and_node_features_ignore_it(seed, handedness):
    encoder, points_m = network().graph.encoder.double(), small.inputs()[0][:3].double()
    rotation, shift_m = rigid_motion(seed)
    rotation = rotation * handedness
    features, coordinates_m = encoder.nodes(points_m)
    moved_features, moved_m = encoder.nodes(points_m @ rotation.T + shift_m)
    torch.testing.assert_close(moved_features, features, atol=1e-9, rtol=0)
    torch.testing.assert_close(moved_m, coordinates_m @ rotation.T + shift_m, atol=1e-12, rtol=0)
    assert (coordinates_m - points_m.transpose(0, 1)).abs().max() > 1e-4
    assert (features[:, 0] - features[:, 2]).abs().max() > 0.01


@pytest.mark.parametrize("encoder", ["gnn", "mlp"])
def test_the_plain_encoders_change_under_a_rotation(encoder):
    plain, points_m = network(f"coarse.encoder={encoder}").graph.encoder.double(), centered(small.inputs()[0].double())
    assert (plain(points_m @ rigid_motion(0)[0].T) - plain(points_m)).abs().max() > 0.01


@pytest.mark.parametrize(("frame", "normalises"), [("raw", False), ("centered", True), ("canonical", True)])
def test_only_the_raw_frame_sees_the_face_s_place_and_size(frame, normalises):
    model, (landmarks_m, angles_rad) = network(f"coarse.frame={frame}"), small.inputs()
    change = model(landmarks_m * 1.2 + 0.05, angles_rad).embedding - model(landmarks_m, angles_rad).embedding
    assert (change.abs().max() < 1e-4) == normalises


def test_the_canonical_frame_is_appendix_a():
    landmarks_m = small.inputs()[0].double()
    rotation, shift_m = rigid_motion(1)
    points_m = in_face_basis(centered(landmarks_m))
    torch.testing.assert_close(in_face_basis(centered(2 * landmarks_m @ rotation.T + shift_m)), points_m)
    np.testing.assert_allclose(points_m[0, NODE_OF[263]], [EYE_SPAN_M / 2, 0, 0], atol=1e-9)
    assert (points_m[:, NODE_OF[10], 1] > 0).all()
    assert points_m[:, NODE_OF[10], 2].abs().max() < 1e-9
    assert (points_m[:, NODE_OF[4], 2] > 0).all()  # right-handed, so the nose points along z


def test_the_gaze_turns_with_the_head():
    model = network("coarse.frame=canonical", "coarse.pose_residual=false", "coarse.gaze_axes=head")
    landmarks_m, angles_rad = small.inputs()
    frontal_rad = model(canonical(landmarks_m, angles_rad), torch.zeros_like(angles_rad)).angles_rad.detach().numpy()
    turned = np.einsum("nij,nj->ni", view_from_head(angles_rad).numpy(), direction_from_angles(frontal_rad))
    assert angles_rad.abs().max() > 0.1
    np.testing.assert_allclose(model(landmarks_m, angles_rad)[0].detach(), angles_from_direction(turned), atol=1e-5)


def test_in_the_view_frame_the_head_s_pose_does_not_turn_the_gaze():
    model = network("coarse.frame=canonical", "coarse.pose_residual=false", "coarse.gaze_axes=view")
    landmarks_m, angles_rad = small.inputs()
    frontal = model(canonical(landmarks_m, angles_rad), torch.zeros_like(angles_rad))
    torch.testing.assert_close(model(landmarks_m, angles_rad).angles_rad, frontal.angles_rad, atol=1e-5, rtol=0)


def test_the_rotation_is_the_one_that_the_head_s_angles_came_from():
    head = small.face_of(small.looks().moving[0]).head
    np.testing.assert_allclose(
        view_from_head(torch.tensor(head.view_angles_rad)[None])[0], head.view_from_head, atol=1e-9
    )


@pytest.mark.parametrize(("name", "branch"), [("emc", "coarse"), ("multirate", "coarse"), ("multirate", "fine")])
def test_a_mirrored_face_gives_the_mirrored_gaze(name, branch):
    learner = small.learner(small.config(name)).branches[branch]
    landmarks_m, angles_rad, *patches = small.inputs(learner.layout)
    seen = learner.network(landmarks_m, angles_rad, *patches)
    mirrored = learner.network(
        landmarks_m[:, mirror_nodes()] * torch.tensor([-1, 1, 1]),
        angles_rad * torch.tensor([-1, 1, -1]),
        *(eyes.flip(1, 3) for eyes in patches),
    )
    assert seen.angles_rad[:, 0].abs().max() > 1e-4
    torch.testing.assert_close(mirrored.angles_rad, seen.angles_rad * torch.tensor([-1, 1]), atol=1e-5, rtol=0)


def test_the_published_graph_leaves_the_irises_and_six_anchors_alone():
    published = graph_edges(iris_edges=False, symmetric=False)
    assert published.shape == (2, 2 * 366)
    assert set(np.delete(GRAPH_NODES, published[1])) == {*IRISES.ravel(), 4, 152, 234, 454, 58, 288}
    assert len(graph_edges(iris_edges=True, symmetric=False)[1].unique()) == len(GRAPH_NODES)


@pytest.mark.parametrize("iris_edges", [True, False])
def test_messages_see_the_iris_only_through_the_added_edges(iris_edges):
    encoder, points_m = network(f"coarse.iris_edges={iris_edges}").graph.encoder, centered(small.inputs()[0])
    shifted_m = points_m.clone()
    shifted_m[:, [NODE_OF[index] for index in IRISES.ravel()], 0] += 0.001
    assert torch.equal(encoder(shifted_m), encoder(points_m)) != iris_edges


def test_the_dense_products_of_bfloat16_equal_the_gathers():
    graph = Graph(graph_edges(iris_edges=True, symmetric=True))
    nodes, edges = (torch.randint(9, (2 * count, 3)).float() for count in (161, len(graph.senders)))
    assert torch.equal(graph.join(nodes.bfloat16(), 2 * nodes.bfloat16()).float(), graph.join(nodes, 2 * nodes))
    sums = torch.zeros(161, 6).index_add(0, graph.receivers, edges.reshape(-1, 6)).reshape(-1, 3)
    assert torch.equal(graph.train().collect(edges), sums)
    assert torch.equal(graph.eval().collect(edges), sums)
    assert torch.equal(graph.collect(edges.bfloat16()).float(), sums)


def test_mixed_precision_leaves_coordinates_and_angles_in_float32():
    model, inputs = network(), small.inputs()
    with torch.autocast("cpu", torch.bfloat16):
        angles_rad, coordinates_m = model(*inputs).angles_rad, model.graph.encoder.nodes(inputs[0])[1]
    assert angles_rad.dtype == coordinates_m.dtype == torch.float32
    torch.testing.assert_close(angles_rad, model(*inputs).angles_rad, atol=0.003, rtol=0)


def test_the_paper_config_has_the_paper_s_size():
    model = Emc(load_config("paper").coarse)
    assert sum(parameter.numel() for parameter in model.parameters()) == pytest.approx(944_521, rel=0.01)
    assert sum(parameter.numel() for parameter in model.residual.parameters()) == 98
    assert model(*small.inputs(rows=slice(1))).embedding.shape == (1, 32)
