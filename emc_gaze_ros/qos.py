"""ROS's standard `qos_overrides.<topic>.<publisher or subscription>.<policy>` parameters."""

from copy import copy
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.validate_topic_name import validate_topic_name

from emc_gaze.errors import SettingsError

PREFIX = "qos_overrides."
_NAMED = {"durability": DurabilityPolicy, "history": HistoryPolicy, "reliability": ReliabilityPolicy}


def given_overrides(node: Node, topic: str, side: str) -> dict[str, Any]:
    """The values by policy. `side` is publisher or subscription."""
    validate_topic_name(topic)  # Resolving a bad name would raise an error that has no public type.
    prefix = f"{PREFIX}{node.resolve_topic_name(topic)}.{side}."
    given = node._parameter_overrides.items()
    values = {name.removeprefix(prefix): parameter.value for name, parameter in given if name.startswith(prefix)}
    for policy, value in values.items():
        if policy == "depth":
            if type(value) is not int or value < 1:
                raise SettingsError(f"{prefix}depth must be a whole number over 0, not {value!r}.")
        elif policy not in _NAMED:
            raise SettingsError(f"{prefix}{policy} cannot be set. These can: depth, {', '.join(_NAMED)}.")
        elif value not in (choices := [each.name.lower() for each in _NAMED[policy] if each.name != "UNKNOWN"]):
            raise SettingsError(f"{prefix}{policy} must be one of {', '.join(choices)}, not {value!r}.")
    return values


def overridable(node: Node, topic: str, side: str, qos: QoSProfile | int) -> dict[str, Any]:
    """Keyword arguments for `create_publisher` or `create_subscription`.

    Only the policies that were given are declared. A declared one is read-only, and would pin our own choice.
    """
    policies = [QoSPolicyKind[policy.upper()] for policy in given_overrides(node, topic, side)]
    # rclpy writes the overrides into the profile, which other topics may share.
    return {"qos_profile": copy(qos), "qos_overriding_options": QoSOverridingOptions(policies)}
