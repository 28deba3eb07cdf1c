"""The process's OpenGL context, and the shader files."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import moderngl
import numpy as np

from emc_gaze_training.simulator.errors import SimulatorError


@cache
def context() -> moderngl.Context:
    """Return the headless context, which belongs to the thread that first asks for it."""
    options: dict[str, Any] = {"backend": "egl"}
    try:
        return moderngl.create_context(require=330, standalone=True, **options)
    except Exception as error:  # glcontext raises the bare type.
        raise SimulatorError(
            f"Cannot open OpenGL 3.3 through EGL ({error}). "
            "On Debian or Ubuntu, install libegl1 libgl1 libgl1-mesa-dri libegl-mesa0."
        ) from error


def device_name() -> str:
    """Return the name of the GPU, or of the software rasteriser, that draws."""
    return str(context().info["GL_RENDERER"])


def shader_source(name: str, **defines: int) -> str:
    """Return a shader file with its `#include` lines expanded."""
    folder = files(__package__) / "shaders"
    body = re.sub(r"#include (\S+)", lambda match: (folder / match[1]).read_text(), (folder / name).read_text())
    return "\n".join(["#version 330 core", *(f"#define {key} {value}" for key, value in defines.items()), body])


class Program:
    """A `.vert` and `.frag` pair."""

    def __init__(self, name: str, **defines: int) -> None:
        self.handle = context().program(
            vertex_shader=shader_source(f"{name}.vert", **defines),
            fragment_shader=shader_source(f"{name}.frag", **defines),
        )
        members: dict[str, Any] = {key: self.handle[key] for key in self.handle}
        self._uniforms = {key: member for key, member in members.items() if isinstance(member, moderngl.Uniform)}

    def set(self, values: Mapping[str, Any]) -> None:
        """Set those of the values that this program uses: the compiler drops the others."""
        for name in values.keys() & self._uniforms.keys():
            value = values[name]
            if name.endswith("_map"):
                self._uniforms[name].value = value
            else:
                # OpenGL stores matrices by column.
                self._uniforms[name].write(np.asarray(value, np.float32).tobytes(order="F"))
