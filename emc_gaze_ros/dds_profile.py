"""Turns Fast DDS profile files, ours or the user's, into one that reaches this machine only."""

import os
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree as ET

from emc_gaze.errors import SettingsError

_LOOPBACK = "127.0.0.1"
_DISCOVERY_GROUP = "239.255.0.1"
_LOCAL_PROCESSES = 32  # As many as ROS's own LOCALHOST range greets.
_BUILTIN_KINDS = {"DEFAULT": ("SHM", "UDPv4"), "SHM": ("SHM",), "UDPv4": ("UDPv4",), "NONE": ()}


def local_profile(paths: Sequence[Path]) -> bytes:
    """Everything is kept but where UDP listens and whom it greets. A socket on loopback cannot reach a network."""
    root = _merged(paths)
    profiles = _child(root, "profiles")
    participants = profiles.findall("participant[@is_default_profile='true']")
    if not participants:
        participants = [ET.SubElement(profiles, "participant", profile_name="emc_gaze", is_default_profile="true")]
    rtps = _child(participants[-1], "rtps")
    _spell_out_builtin_transports(profiles, rtps)
    used = {(name.text or "").strip() for name in rtps.iterfind("userTransports/transport_id")}
    for transport in profiles.iterfind("transport_descriptors/transport_descriptor"):
        kind = transport.findtext("type", "").strip()
        if transport.findtext("transport_id", "").strip() not in used or kind == "SHM":
            continue
        if kind != "UDPv4":
            raise SettingsError(f"Your Fast DDS profile uses {kind}, which cannot be kept on this machine.")
        _remove(transport, "interfaces", "interfaceWhiteList")
        _child(transport, "interfaceWhiteList", "address").text = _LOOPBACK
        _child(transport, "maxInitialPeersRange").text = str(_LOCAL_PROCESSES)
        _greet_local_processes(rtps)
    return bytes(ET.tostring(root))


def _merged(paths: Sequence[Path]) -> ET.Element:
    root = ET.Element("dds")
    profiles = ET.SubElement(root, "profiles")
    for path in paths:
        try:
            tree = ET.parse(path).getroot()
        except (OSError, ET.ParseError) as error:
            raise SettingsError(f"Cannot read the Fast DDS profile {path}: {error}.") from error
        for element in tree.iter():
            element.tag = element.tag.rpartition("}")[2]  # Fast DDS knows nothing of XML namespaces.
        for part in tree if tree.tag == "dds" else [tree]:
            if part.tag == "profiles":
                profiles.extend(part)
            else:
                root.append(part)
    return root


def _spell_out_builtin_transports(profiles: ET.Element, rtps: ET.Element) -> None:
    """Those that Fast DDS adds by itself cannot be restricted."""
    if rtps.findtext("useBuiltinTransports", "").strip() not in ("false", "0"):
        chosen = os.environ.get("FASTDDS_BUILTIN_TRANSPORTS") or rtps.findtext("builtinTransports", "DEFAULT")
        name = chosen.partition("?")[0].strip()
        if name not in _BUILTIN_KINDS:
            raise SettingsError(f"Fast DDS's {name} transports cannot be kept on this machine.")
        transports = ET.Element("transport_descriptors")
        profiles.insert(0, transports)
        for kind in _BUILTIN_KINDS[name]:
            transport = ET.SubElement(transports, "transport_descriptor")
            for parent in (transport, _child(rtps, "userTransports")):
                ET.SubElement(parent, "transport_id").text = f"emc_gaze_builtin_{kind}"
            ET.SubElement(transport, "type").text = kind
    _remove(rtps, "builtinTransports")
    _child(rtps, "useBuiltinTransports").text = "false"


def _greet_local_processes(rtps: ET.Element) -> None:
    builtin = _child(rtps, "builtin")
    _remove(rtps, "defaultUnicastLocatorList")
    _remove(builtin, "metatrafficUnicastLocatorList", "initialPeersList")
    peers = _child(builtin, "initialPeersList")
    # A process with the SUBNET range listens to the group, and one with LOCALHOST only to its own port.
    for address in (_DISCOVERY_GROUP, _LOOPBACK):
        _child(ET.SubElement(peers, "locator"), "udpv4", "address").text = address


def _child(parent: ET.Element, *tags: str) -> ET.Element:
    """The element at this path, which is made if it is missing."""
    for tag in tags:
        found = parent.find(tag)
        parent = ET.SubElement(parent, tag) if found is None else found
    return parent


def _remove(parent: ET.Element, *tags: str) -> None:
    parent[:] = [child for child in parent if child.tag not in tags]
