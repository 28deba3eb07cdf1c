"""The rendered person in front of a running tracker, as a camera driver would publish them."""

import itertools
import time

from looks import looks
from rclpy.duration import Duration
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from emc_gaze_msgs.msg import CalibrationState, Cue, Gazes
from emc_gaze_ros.links import LATCHED
from emc_gaze_ros.messages.images import image_to_msg

# Short pauses keep the tests short, and a long time-out lets them pass on a busy machine.
SETTINGS = {
    "image_topic": "usb/image_raw",
    "reliable_images": True,
    "routine_time_scale": 0.1,
    "settle_s": 0.1,
    "samples_per_target": 3,
    "collect_timeout_s": 60.0,
}
FRAME_S = 1 / 30


class Visitor:
    """Sends a frame only once the last has been answered, so a slow machine slows the person too."""

    def __init__(self, app):
        self.app, self.looks = app, looks()
        self.cue, self.state, self.answer = Cue(), None, Gazes()
        self._numbers = itertools.count()
        self._images = app.node.create_publisher(Image, SETTINGS["image_topic"], 1)
        for name, kind, topic, qos in [
            ("cue", Cue, "calibration/target", LATCHED),
            ("state", CalibrationState, "calibration/state", LATCHED),
            ("answer", Gazes, "gazes", 2),
        ]:
            app.node.create_subscription(kind, topic, lambda sent, name=name: setattr(self, name, sent), qos)

    def show(self, rgb, *, goes_on=False):
        """The tracker's gazes for one image. It is sent again every second, as the tracker may still be starting.

        `goes_on` stamps it at most a second after the last, as a longer break would end the face's id.
        """
        now = self.app.node.get_clock().now()
        self._stamp = min(now, self._stamp + Duration(seconds=1)) if goes_on else now
        header = Header(stamp=self._stamp.to_msg())
        image, sent_s = image_to_msg(rgb, header), [0.0]

        def send():
            if time.monotonic() > sent_s[0] + 1:
                sent_s[0] = time.monotonic()
                self._images.publish(image)

        self.app.until(lambda: self.answer.header == header, send)
        self.app.until(lambda: time.monotonic() > sent_s[0] + FRAME_S)
        return self.answer.gazes

    def look(self, point, task="rest", *, goes_on=False):
        return self.show(self.looks.images[self.looks.following(task, point, next(self._numbers))], goes_on=goes_on)

    def follow_topic(self):
        self.look((self.cue.point.x, self.cue.point.y), self.cue.task)

    def settled_point(self, point):
        """Where the smoothed gaze comes to rest."""
        gaze = [self.look(point) for _ in range(20)][-1][0]
        return gaze.point.x, gaze.point.y
