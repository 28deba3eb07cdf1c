"""Keeps this process's topics and services on this machine, unless the user has opened it."""

import os
import socket
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from tempfile import NamedTemporaryFile

from rclpy.logging import get_logger
from rclpy.utilities import get_rmw_implementation_identifier

from emc_gaze.errors import SettingsError
from emc_gaze_ros.dds_profile import local_profile
from emc_gaze_ros.graph import DDS_PROFILE_VARIABLES, PACKAGE, own_dds_profiles
from emc_gaze_ros.open_files import open_files

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


class Network:
    """`choice` is the `network` parameter. Any value that does not open keeps the process local."""

    def __init__(self, choice: str) -> None:
        self._choice, self._domain = choice, os.environ.get("ROS_DOMAIN_ID", "")
        self.is_open = self._opens(choice)
        self._rmw = get_rmw_implementation_identifier()
        self._is_fast_dds = self._rmw.startswith("rmw_fastrtps")
        self._inherited = set(open_files().values())  # Such as a debugger's socket.
        self._remedy = "set network:=open" if choice == "local" else "set ROS_DOMAIN_ID, or network:=open"

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Start ROS and make the nodes within this: the middleware reads its settings only then."""
        if self.is_open:
            yield
            return
        os.environ.pop("ROS_STATIC_PEERS", None)
        if os.environ.get(_RANGE) != "OFF":
            # For LOCALHOST, ROS gives Fast DDS one more transport, which answers any machine that asks.
            os.environ[_RANGE] = "SYSTEM_DEFAULT" if self._is_fast_dds else "LOCALHOST"
        if not self._is_fast_dds:
            yield
            return
        os.environ.pop("ROS_LOCALHOST_ONLY", None)  # Since Iron it stands for that range.
        with NamedTemporaryFile(prefix="emc_gaze_", suffix=".xml", buffering=0) as file:
            try:
                file.write(local_profile(own_dds_profiles()))
            except SettingsError as error:
                raise SettingsError(f"{error} To run with it as it is, {self._remedy}.") from error
            os.environ.update(dict.fromkeys(DDS_PROFILE_VARIABLES, file.name), SKIP_DEFAULT_XML_FILE="1")
            yield

    def check(self, choices: Mapping[str, str]) -> None:
        """Raises unless the process is as each of its nodes asks. Call it before any of them opens a socket."""
        for name, choice in choices.items():
            if self._opens(choice) != self.is_open:
                raise SettingsError(
                    f"network is {choice} for the {name} node, but {self._choice} for its process. "
                    "Give it once, on the command line or under /**."
                )
        # Fast DDS passes over a profile that it cannot use, and goes on with its defaults.
        if not self.is_open and self._is_fast_dds and any(map(_reaches_out, _bound_addresses(self._inherited))):
            raise SettingsError(
                "Fast DDS listens to the network although it was told not to. "
                f"Mend your profile or ROS_DISCOVERY_SERVER; or, to run as it is, {self._remedy}."
            )

    def announce(self) -> None:
        logger = get_logger(PACKAGE)
        if self.is_open:
            limit = os.environ.get(_RANGE) in ("LOCALHOST", "OFF") or os.environ.get("ROS_LOCALHOST_ONLY") == "1"
            logger.info(
                f"Other machines in ROS domain {self._domain or 0} can read the camera's frames and faces. "
                + ("Your discovery settings keep this process from looking for them. " if limit else "")
                + "To keep them here, set network:=local."
            )
        elif self._is_fast_dds:
            logger.info(f"Topics and services stay on this machine. To reach others, {self._remedy}.")
        else:
            logger.warning(
                f"With {self._rmw}, other machines may be able to read the camera's frames and faces: see "
                f"docs/privacy.md. If they are meant to, {self._remedy}."
            )

    def _opens(self, choice: str) -> bool:
        return choice == "open" or (choice == "auto" and bool(self._domain))


def _bound_addresses(inherited: Collection[str]) -> Iterator[str]:
    for number, target in open_files().items():
        if target.startswith("socket:") and target not in inherited:
            with suppress(OSError), socket.socket(fileno=os.dup(number)) as copy:
                # Without a port, a socket neither listens nor has sent.
                if copy.family in (socket.AF_INET, socket.AF_INET6) and copy.getsockname()[1]:
                    yield copy.getsockname()[0]


def _reaches_out(address: str) -> bool:
    # A socket on the discovery group only listens.
    return not (ip_address(address).is_loopback or ip_address(address).is_multicast)
