"""Stand-ins for machines: each has a network namespace and a /dev/shm of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from ament_index_python import get_package_prefix

STOCK_APP = (sys.executable, str(Path(__file__).parent / "ros" / "stock_app.py"))
_ROS_SETTINGS = ("ROS_DOMAIN_ID", "ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "FAST")


class Machine:
    def __init__(self, pid):
        self.pid, self.shared_memory = pid, Path(f"/proc/{pid}/root/dev/shm")

    def command(self, *command, **variables):
        """Runs there as in a fresh shell of an official Jazzy, with these variables added."""
        unset = [f"--unset={name}" for name in os.environ if name.startswith(_ROS_SETTINGS)]
        added = [f"{name}={value}" for name, value in ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"} | variables).items()]
        enter = ["nsenter", f"--target={self.pid}", "--net", "--mount", f"--wd={Path.cwd()}"]
        return [*enter, "env", *unset, *added, *map(str, command)]

    def ip(self, words):
        subprocess.run(self.command("ip", *words.split()), check=True)


@contextmanager
def machine():
    script = "mount -t tmpfs tmpfs /dev/shm && ip link set lo up && echo ready && exec cat"
    command = ["unshare", "--net", "--mount", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("may not make namespaces here")
        yield Machine(holder.pid)


def node(executable, namespace, **parameters):
    """The command that `ros2 run` would start."""
    pairs = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    path = f"{get_package_prefix('emc_gaze')}/lib/emc_gaze/{executable}"
    return [path, "--ros-args", "-r", f"__ns:={namespace}", *pairs]
