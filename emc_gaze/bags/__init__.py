"""Reading, writing and playing ROS 2 bags, without ROS."""

from emc_gaze.bags.playback import Playback
from emc_gaze.bags.reader import Bag
from emc_gaze.bags.writer import write_bag

__all__ = ["Bag", "Playback", "write_bag"]
