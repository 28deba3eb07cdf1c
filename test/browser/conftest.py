"""The built site on a plain static host, and Chromium with a rendered person for its camera."""

import json
import shutil
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from conftest import SHARED
from looks import looks
from pages import TARGET, launch, shoot  # noqa: F401 (launch is a fixture)

from emc_gaze.faces.backends.litert import TASK_NAME, task_path
from tools.web.build import PACKAGES, build_site
from tools.web.chromium import camera_flags, serve, write_y4m

PATIENCE_S = 120
LANDMARKER = next((path for path in (task_path(), SHARED / "models" / TASK_NAME) if path.is_file()), None)
# Keeps each track that the page gets, to tell whether the camera is on.
WATCH_CAMERA = """{
  window.tracks = [];
  const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = (wish) => ask(wish).then((got) => (tracks.push(...got.getTracks()), got));
}"""


class Tab:
    """A page, and a person in front of its camera who sees only what it draws."""

    def __init__(self, browser, origin, clip, *, allowed):
        self.origin, self.clip, self.looks = origin, clip, looks()
        size = {"width": 1280, "height": 720}
        permissions = ["camera"] * allowed
        self.context = browser.new_context(viewport=size, screen=size, permissions=permissions, reduced_motion="reduce")
        self.context.set_default_timeout(1000 * PATIENCE_S)
        self.context.add_init_script(WATCH_CAMERA)
        self.requests, self.complaints = [], []
        self.context.on("request", lambda sent: self.requests.append((sent.method, sent.url)))
        self.page = page = self.context.new_page()
        page.on("pageerror", self.complaints.append)
        page.on("websocket", self.complaints.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and self.complaints.append(line.text))
        self.questions, self.agrees = [], True
        page.on("dialog", self._answer)
        self._row = None
        self.look((0.5, 0.5))

    def _answer(self, question):
        self.questions.append(question.message)
        question.accept() if self.agrees else question.dismiss()

    def show(self, rgb):
        self._row = None
        write_y4m(self.clip, [rgb])

    def look(self, point):
        if (row := self.looks.at(point)) != self._row:
            self.show(self.looks.images[row])
            self._row = row

    def follow(self, astray=None):
        """Looks at the page's target, or where `astray` says for its step, until the routine has ended."""
        deadline_s = time.monotonic() + PATIENCE_S
        self.page.wait_for_selector(".routine, .notice.failure")
        while self.page.evaluate("document.body.dataset.stage") == "routine":
            assert time.monotonic() < deadline_s
            if target := self.page.evaluate(TARGET):
                self.look((astray or {}).get(int(target["step"]), target["point"]))
            time.sleep(0.04)
        return self.page.locator(".report, .notice").first

    def run(self, script, data):
        """A script of this folder. As one string, the data gets there far sooner."""
        call = f"async (text) => (await import('/{script}')).default(JSON.parse(text))"
        return json.loads(self.page.evaluate(f"(text) => ({call})(text).then(JSON.stringify)", json.dumps(data)))

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).locator("visible=true").last.click()

    def camera_is_on(self):
        return self.page.evaluate("tracks.some((track) => track.readyState === 'live')")

    def error_deg(self, row, point):
        """Between a point of the screen and the truth of a row, as seen from the person's true eyes."""
        plane = self.looks.screen.plane
        rays = plane.position_m(np.array([point, self.looks.points[row]])) - self.looks.origins_m[row]
        return np.degrees(np.arccos(rays[0] @ rays[1] / np.linalg.norm(rays, axis=1).prod()))

    def shoot(self, name):
        shoot(self.page, f"browser-{name}")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The host's root. The site lies in a folder of it, as on most hosts."""
    if not PACKAGES.is_dir():
        pytest.skip("needs npm, and `npm ci` in web/")
    root = tmp_path_factory.mktemp("host")
    build_site(root / "gaze", LANDMARKER, with_parts=True)
    for script in Path(__file__).parent.glob("*.js"):
        shutil.copy(script, root)
    (root / "blank.html").write_text("<!doctype html>")
    return root


@pytest.fixture
def landmarker():
    if LANDMARKER is None:
        pytest.skip("needs the landmark model: run `emc-gaze get-landmarker`, or set EMC_GAZE_MODEL_DIR")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return tmp_path_factory.mktemp("camera") / "camera.y4m"


@pytest.fixture(scope="module")
def browser(built, launch, clip):  # noqa: F811
    return launch("--deny-permission-prompts", *camera_flags(clip))


@pytest.fixture
def open_tab(built, browser, clip):
    """Each tab must end with no error, and have asked for nothing but the site's own files."""
    tabs = []
    with ExitStack() as stack:

        def opened(path="gaze/", *, isolated=False, allowed=True, browser=browser):
            tab = Tab(browser, stack.enter_context(serve(built, isolated=isolated)), clip, allowed=allowed)
            stack.callback(tab.context.close)
            tabs.append(tab)
            tab.page.goto(f"{tab.origin}/{path}")
            return tab

        yield opened
    names = ["gaze/", f"gaze/models/{TASK_NAME}", "favicon.ico"]
    names += [path.relative_to(built).as_posix() for path in built.rglob("*")]
    for tab in tabs:
        assert tab.complaints == []
        assert set(tab.requests) <= {("GET", f"{tab.origin}/{name}") for name in names}
