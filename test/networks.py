"""A face network that needs no training: it finds the dark of the eyes in the crop. As a function, and as a folder."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

SIZE_PX = 112
_SHARPNESS = 60.0
_RAD_PER_PX = (0.14, -0.3)


def _weights():
    """For each pixel and eye: 1 inside that eye's opening, then its x and y from the opening's middle."""
    y, x = np.mgrid[:SIZE_PX, :SIZE_PX] + 0.5
    columns = []
    for middle_x in (38.5, 73.5):
        inside = (abs(x - middle_x) < 7) & (abs(y - 44.8) < 3.5)
        columns += [inside, inside * (x - middle_x) * _RAD_PER_PX[0] / 2, inside * (y - 44.8) * _RAD_PER_PX[1] / 2]
    weights = np.array(columns, np.float32).reshape(2, 3, -1)
    return weights[:, 0].T.copy(), weights[:, 1].T.copy(), weights[:, 2].T.copy()


def dark_of_the_eyes(crops):
    inside, x, y = _weights()
    darkness = np.exp(-_SHARPNESS * crops[..., 0].reshape(len(crops), -1) / 255)
    return np.stack([(darkness @ axis / (darkness @ inside)).sum(axis=1) for axis in (x, y)], axis=1)


def write_folder(folder, **changes):
    """The same, in conventions other than ours: BGR, planes first, its own scale, and pitch then -yaw in degrees."""
    inside, x, y = _weights()
    constants = {"red": np.array(2), "scale": np.float32(-_SHARPNESS / 2), "shift": np.float32(1), "inside": inside}
    constants |= {"x": -np.degrees(x), "y": np.degrees(y), "both": np.ones((2, 1), np.float32)}
    nodes = [
        helper.make_node("Gather", ["face", "red"], ["plane"], axis=1),
        helper.make_node("Flatten", ["plane"], ["flat"]),
        helper.make_node("Add", ["flat", "shift"], ["level"]),
        helper.make_node("Mul", ["level", "scale"], ["power"]),
        helper.make_node("Exp", ["power"], ["darkness"]),
        helper.make_node("MatMul", ["darkness", "inside"], ["total"]),
    ]
    for axis, name in (("y", "pitch"), ("x", "yaw")):
        nodes += [
            helper.make_node("MatMul", ["darkness", axis], [f"{name}_sum"]),
            helper.make_node("Div", [f"{name}_sum", "total"], [f"{name}_each"]),
            helper.make_node("MatMul", [f"{name}_each", "both"], [name]),
        ]
    graph = helper.make_graph(
        nodes,
        "dark_of_the_eyes",
        [helper.make_tensor_value_info("face", TensorProto.FLOAT, [1, 3, SIZE_PX, SIZE_PX])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 1]) for name in ("pitch", "yaw")],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    folder.mkdir(exist_ok=True)
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), folder / "network.onnx")
    manifest = {"format": "emc_gaze.model", "version": 1, "kind": "face_network", "size_px": SIZE_PX}
    manifest |= {"channels": "bgr", "layout": "nchw", "mean": [0.5] * 3, "std": [0.5] * 3}
    manifest |= {"outputs": ["pitch", "-yaw"], "unit": "deg"}
    (folder / "model.json").write_text(json.dumps(manifest | changes))
    return folder
