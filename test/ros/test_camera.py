"""A live source that is missing, goes away and comes back. A stream on loopback stands in for a USB camera."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
from films import greys, write_film
from sensor_msgs.msg import Image

from emc_gaze_ros.messages.common import stamp_s

JPEG = cv2.imencode(".jpg", np.full((48, 64, 3), 120, np.uint8))[1].tobytes()


class Stream(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.unplugged.is_set():
            self.server.refused.set()
            self.send_error(503)
            return
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(ConnectionError):
            while not self.server.unplugged.wait(0.01):
                self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(JPEG))
                self.wfile.write(JPEG + b"\r\n")

    def log_message(self, *_):
        pass


@pytest.fixture
def stream():
    with ThreadingHTTPServer(("127.0.0.1", 0), Stream) as server:
        server.unplugged, server.refused = threading.Event(), threading.Event()
        server.unplugged.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.unplugged.set()
        server.shutdown()


def test_a_file_keeps_its_own_times_on_request(app, tmp_path):
    times_s = [0, 0.04, 0.2, 0.28]
    images = app.record(Image, "image_raw")
    app.run("camera", source=str(write_film(tmp_path / "phone.mp4", greys(4), times_s)), loop=True, file_stamps=True)
    app.until(lambda: len(images) >= 8)
    for image in images[:8]:
        assert stamp_s(image.header) == pytest.approx(times_s[round((image.data[0] - 40) / 20)])


def test_a_source_is_waited_for_at_the_start_and_after_it_is_unplugged(app, stream):
    images = app.record(Image, "image_raw")
    process = app.run("camera", source=f"http://ada:hush@127.0.0.1:{stream.server_port}/video")
    app.until(lambda: "Cannot open" in process.log)
    for _ in range(2):
        plugged_s = app.node.get_clock().now().nanoseconds * 1e-9
        stream.unplugged.clear()
        app.until(lambda plugged_s=plugged_s: images and stamp_s(images[-1].header) > plugged_s)
        stream.unplugged.set()
        stream.refused.clear()
        app.until(stream.refused.is_set)
    assert "hush" not in process.log

    # No machine that runs the tests has a camera to hold, but a device that gives no frames fails in the same way.
    assert app.set("camera", source="/dev/null").successful
    app.until(lambda: "Cannot open /dev/null: another program is using it" in process.log)
    assert app.state("camera") == "active"
    assert process.interrupt() == 0
