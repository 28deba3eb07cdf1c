"""`python3 -m emc_gaze_ros.played_topic BAG BAG_TOPIC` tells replay.launch.py where the player puts the images."""

import sys
from contextlib import closing

from emc_gaze.bags.reader import Bag
from emc_gaze.errors import GazeError
from emc_gaze_ros.playing import played_image_topic

if __name__ == "__main__":
    try:
        with closing(Bag(sys.argv[1], sys.argv[2])) as bag:
            print(played_image_topic(bag))
    except GazeError as error:
        sys.exit(str(error))
