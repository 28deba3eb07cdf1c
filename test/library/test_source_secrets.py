import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from emc_gaze.camera.source_names import shown_source
from emc_gaze.camera.sources import VideoSource
from emc_gaze.errors import SourceError


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("rtsp://ada:hush@camera:554", "rtsp://camera:554"),
        ("rtsp://ada:hu@sh@[::1]:554/main", "rtsp://[::1]:554/***"),
        ("http://camera/video?user=ada&pwd=hush", "http://camera/***"),
        ("srt://camera:9000?passphrase=hush", "srt://camera:9000/***"),
        ("RTSP://camera/user=ada_password=hush_channel=1", "RTSP://camera/***"),
        ("http://camera#hush", "http://camera/***"),
        ("rtsp://ada:12/hush@camera/main", "<hidden URL>"),
        ("http://camera?pwd=hu@sh", "<hidden URL>"),
        ("rtsp://ada:hush", "<hidden URL>"),
        ("rtspsrc location=rtsp://camera user-pw=hush", "<hidden URL>"),
        ("clips/12:30.mp4", "clips/12:30.mp4"),
        ("/dev/v4l/by-path/platform-soc:usb@1-video-index0", "/dev/v4l/by-path/platform-soc:usb@1-video-index0"),
        (2, "2"),
    ],
)
def test_of_a_url_only_the_host_is_shown(source, shown):
    assert shown_source(source) == shown


@pytest.mark.parametrize("source", ["ada:hush@camera/main", "camera/video?pwd=hush", "rtsp:/camera/hush"])
def test_a_url_with_a_slip_in_its_scheme_is_not_quoted_as_a_file(source):
    with pytest.raises(SourceError, match="a URL must start like") as refusal:
        VideoSource(source)
    assert "hush" not in f"{refusal.value} {shown_source(source)}"


def test_a_file_keeps_a_name_that_looks_like_a_url(tmp_path):
    (path := tmp_path / "12:30 @home.mp4").touch()
    assert shown_source(path) == str(path)


class Playlist(BaseHTTPRequestHandler):
    """FFmpeg names the segment that it cannot load, with the password."""

    def do_GET(self):
        if "m3u8" not in self.path:
            self.send_error(404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfirst.ts\n#EXT-X-ENDLIST\n")

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("verb", ["track", "doctor"])
def test_neither_a_command_nor_ffmpeg_prints_the_password(verb):
    with ThreadingHTTPServer(("127.0.0.1", 0), Playlist) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        command = [sys.executable, "-m", "emc_gaze", verb, f"http://ada:hush@{host}/live.m3u8?key=hush"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        server.shutdown()
    assert f"Cannot open http://{host}/***" in result.stdout + result.stderr
    assert "hush" not in result.stdout + result.stderr
