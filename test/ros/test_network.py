"""Two machines on one cable, with real DDS. The other machine tries every way to find ours."""

import sys
from pathlib import Path

import pytest
from machines import STOCK_APP, machine, node

from emc_gaze_ros.graph import EXIT_BAD_SETTINGS

ROOT = Path(__file__).parents[2]
OURS, THEIRS = "10.77.0.1", "10.77.0.2"
STAYS = "stay on this machine. To reach others, set ROS_DOMAIN_ID, or network:=open."
PROFILE = """<dds xmlns="http://www.eprosima.com"><profiles>{before}
<participant profile_name="own" is_default_profile="true"><rtps>{rtps}</rtps></participant>
</profiles></dds>"""
PEER = "<builtin><initialPeersList><locator><udpv4><address>{}</address></udpv4></locator></initialPeersList></builtin>"
TRANSPORT = """<transport_descriptors><transport_descriptor><transport_id>own</transport_id><type>{}</type>{}
</transport_descriptor></transport_descriptors>"""
ONLY_OWN = "<userTransports><transport_id>own</transport_id></userTransports><useBuiltinTransports>false</useBuiltinTransports>"  # noqa: E501


def profile(folder, rtps, before="", name="profile.xml"):
    (folder / name).write_text(PROFILE.format(rtps=rtps, before=before))
    return {"FASTRTPS_DEFAULT_PROFILES_FILE": folder / name}


@pytest.fixture(scope="module")
def cable():
    with machine() as ours, machine() as theirs:
        ours.ip(f"link add eth0 type veth peer name eth0 netns {theirs.pid}")
        for each, address in ((ours, OURS), (theirs, THEIRS)):
            each.ip(f"address add {address}/24 dev eth0")
            each.ip("link set eth0 up")
            each.ip("route add default dev eth0")
        yield ours, theirs


@pytest.fixture(scope="module")
def ours(cable):
    return cable[0]


@pytest.fixture(scope="module")
def onlookers(open_app, cable):
    with open_app() as app:
        ways = [
            {},
            {"ROS_STATIC_PEERS": OURS, "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"},
            profile(app.folder, PEER.format(OURS), TRANSPORT.format("UDPv4", "")),
        ]
        yield [app.start(*cable[1].command(*STOCK_APP, **variables)) for variables in ways]


@pytest.fixture
def assert_unseen(app, ours, onlookers, empty_clip):
    def check(namespace):
        """The control: a camera that starts later, and is opened, has been read for a second by every onlooker."""
        control = f"{app.namespace}_opened"
        app.start(*ours.command(*node("camera", control, source=empty_clip, loop=True, network="open")))
        app.until(lambda: all(each.log.count(f"read {control}/image_raw") >= 30 for each in onlookers))
        assert not [line for each in onlookers for line in each.log.splitlines() if f"{namespace}/" in line]

    return check


@pytest.mark.parametrize(
    "route",
    [
        "camera",
        "tracker",
        "demo",
        pytest.param("launch", marks=pytest.mark.launch),
        pytest.param("replay", marks=pytest.mark.launch),
    ],
)
def test_by_no_route_does_another_machine_find_the_tracker(app, ours, assert_unseen, demo_clip, route):
    namespace = "/emc_gaze" if route == "demo" else app.namespace
    launch = ["ros2", "launch", "emc_gaze"]
    command = {
        "demo": [sys.executable, "-m", "emc_gaze_ros.demo", demo_clip],
        "launch": [*launch, "tracker.launch.py", f"namespace:={namespace}", f"source:={demo_clip}", "loop:=true"],
        "replay": [
            *launch,
            "replay.launch.py",
            f"namespace:={namespace}",
            f"bag:={ROOT}/test/data/v1.mcap",
            "loop:=on",
        ],
    }.get(route) or node(route, namespace, source=demo_clip, loop=True)
    neighbour = app.start(*ours.command(*STOCK_APP))
    process = app.start(*ours.command(*command))
    app.until(lambda: f"read {namespace}/{'image_raw' if route == 'camera' else 'gazes'}" in neighbour.log)
    assert_unseen(namespace)
    assert process.log.count(STAYS) == 1


@pytest.mark.parametrize("own", ["range", "peers", "ours", "builtin", "profile", "transport", "folder", "local"])
def test_no_other_setting_opens_the_network(app, ours, assert_unseen, empty_clip, own, monkeypatch):
    eth0 = f"<interfaceWhiteList><address>{OURS}</address></interfaceWhiteList>"
    variables = {
        "range": {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1", "ROS_DOMAIN_ID": ""},
        "peers": {"ROS_STATIC_PEERS": THEIRS},
        "ours": {"FASTRTPS_DEFAULT_PROFILES_FILE": ROOT / "config/fastdds.xml"},
        "builtin": {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"},
        "profile": profile(app.folder, PEER.format(THEIRS)),
        "transport": profile(app.folder, ONLY_OWN, TRANSPORT.format("UDPv4", eth0), "transport.xml"),
        "local": {"ROS_DOMAIN_ID": "0"},
    }.get(own, {})
    neighbour = app.start(*ours.command(*STOCK_APP))
    with monkeypatch.context() as patch:
        if own == "folder":
            profile(app.folder, PEER.format(THEIRS), name="DEFAULT_FASTRTPS_PROFILES.xml")
            patch.chdir(app.folder)
        network = "local" if own == "local" else "auto"
        camera = node("camera", app.namespace, source=empty_clip, loop=True, network=network)
        app.start(*ours.command(*camera, **variables))
    app.until(lambda: f"read {app.namespace}/image_raw" in neighbour.log)
    assert_unseen(app.namespace)


@pytest.mark.parametrize("way", ["domain", "file", pytest.param("launch", marks=pytest.mark.launch)])
def test_a_domain_or_the_parameter_opens_it(app, ours, onlookers, empty_clip, way):
    params_file = app.folder / "open.yaml"
    params_file.write_text(f"/**:\n  ros__parameters: {{network: auto}}\n{app.namespace}:\n  camera:\n")
    params_file.write_text(params_file.read_text() + "    ros__parameters: {network: open}\n")
    camera = node("camera", app.namespace, source=empty_clip, loop=True)
    arguments = [f"namespace:={app.namespace}", f"source:={empty_clip}", "loop:=true", "network:=open"]
    command = {
        "domain": ours.command(*camera, ROS_DOMAIN_ID="0"),
        "file": ours.command(*camera, "--params-file", params_file),
        "launch": ours.command("ros2", "launch", "emc_gaze", "tracker.launch.py", *arguments),
    }[way]
    process = app.start(*command)
    app.until(lambda: all(f"read {app.namespace}/image_raw" in each.log for each in onlookers))
    app.until(lambda: "Other machines in ROS domain 0 can read" in process.log)


@pytest.mark.parametrize("discovery", ["SUBNET", "LOCALHOST"])
@pytest.mark.parametrize("starts", ["before", "after"])
def test_a_driver_and_an_app_on_this_machine_work(app, ours, discovery, starts):
    topic = f"{app.namespace}_driver/picture"
    tracker = ours.command(*node("tracker", app.namespace, image_topic=topic))
    if starts == "after":
        process = app.start(*tracker)
        app.until(lambda: STAYS in process.log)
    stock = app.start(*ours.command(*STOCK_APP, topic, ROS_AUTOMATIC_DISCOVERY_RANGE=discovery))
    if starts == "before":
        app.until(lambda: "found" in stock.log)
        app.start(*tracker)
    app.until(lambda: stock.log.count(f"read {app.namespace}/gazes") >= 3)


def test_the_rest_of_a_users_profile_still_holds(app, ours, empty_clip):
    variables = profile(app.folder, "<port><portBase>21000</portBase></port>")
    neighbour = app.start(*ours.command(*STOCK_APP, **variables))
    app.start(*ours.command(*node("camera", app.namespace, source=empty_clip, loop=True), **variables))
    app.until(lambda: f"read {app.namespace}/image_raw" in neighbour.log)


@pytest.mark.parametrize(
    ("rtps", "before", "cause"),
    [
        (ONLY_OWN, TRANSPORT.format("TCPv4", ""), "uses TCPv4"),
        ("<builtinTransports>LARGE_DATA</builtinTransports>", "", "LARGE_DATA transports"),
        ("<unclosed>", "", "Cannot read the Fast DDS profile"),
        ("<misspelt/>", "", "listens to the network"),
    ],
    ids=["tcp", "large data", "not xml", "refused by Fast DDS"],
)
def test_a_profile_that_cannot_be_kept_local_stops_the_start(app, ours, empty_clip, rtps, before, cause):
    camera = node("camera", app.namespace, source=empty_clip, loop=True)
    process = app.start(*ours.command(*camera, **profile(app.folder, rtps, before)))
    assert process.wait() == EXIT_BAD_SETTINGS
    assert cause in process.log
    assert "set ROS_DOMAIN_ID" in process.log
    assert "Reading" not in process.log


def test_a_value_for_another_namespace_does_not_open_this_tracker(app, ours, empty_clip):
    params_file = app.folder / "other.yaml"
    params_file.write_text("/other/camera:\n  ros__parameters: {network: open}\n")
    process = app.start(*ours.command(*node("camera", app.namespace, source=empty_clip), "--params-file", params_file))
    assert process.wait() == EXIT_BAD_SETTINGS
    assert "network is auto for the camera node" in process.log
