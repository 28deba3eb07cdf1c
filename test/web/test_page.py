import re
from pathlib import Path

import pytest

from emc_gaze.storage.profile import read_profile
from emc_gaze.storage.session import load_session

NAME = '<img src=x onerror="throw 1"> ../é'
NEAR = 0.1


def wait_for_dot_at(site, point):
    page, found = site.page, []

    def near():
        box = page.locator(".gaze-dot:not(.rough)").first
        if box.is_visible() and (box := box.bounding_box()):
            size = page.viewport_size
            found.append([(box[at] + box[side] / 2) / size[side] for at, side in (("x", "width"), ("y", "height"))])
        return found and found[-1] == pytest.approx(point, abs=NEAR)

    site.app.until(near, lambda: site.visitor.look(point))


def accuracy_deg(report):
    return float(report.locator(".figure b").first.inner_text().removesuffix("°"))


def test_calibrate_validate_save_restart_load_and_record_by_keyboard(site):
    page = site.open()
    site.shoot("home")
    page.locator("#diagonal").fill("14")
    page.locator("#diagonal").blur()
    page.keyboard.press("c")
    site.see(".introduction")
    site.shoot("introduction")
    page.keyboard.press("Enter")
    site.follow(until=".core")
    site.shoot("target")

    report = site.follow(astray={2: (0.4, 0.6)})
    assert report.locator(".problem").all_inner_texts() == [
        "Target 3, top right. The eyes seem to have been elsewhere, so the fit ignores this target."
    ]
    site.shoot("calibration")
    page.keyboard.press("Enter")  # the button in focus is the redo
    assert site.follow(until=".report:not(:has(.problem))").locator("tbody tr").count() == 9

    site.begin("Enter")
    report = site.follow()
    assert report.get_attribute("data-kind") == "validation"
    assert report.locator(".error-map .mark").count() == 8
    assert 0 < accuracy_deg(report) < 3
    wait_for_dot_at(site, (0.45, 0.6))
    site.shoot("validation")
    checked = f"#calibration:has-text('last check measured {accuracy_deg(report):.1f}°')"
    site.leave()
    page.reload()
    assert "Estimated" not in site.see(checked).inner_text()

    page.get_by_label("Profile name").fill(NAME)
    page.keyboard.press("Enter")
    assert site.see("#profiles span").inner_text() == NAME
    (saved,) = site.app.folder.rglob("*.npz")
    assert saved.parent == site.app.folder / "profiles"
    assert read_profile(saved)[0].size_m == pytest.approx((0.31, 0.174), abs=0.001)

    assert site.process.interrupt() == 0
    page.wait_for_selector("#status:text('Disconnected')")
    site.shoot("disconnected")
    site.start(routine_time_scale=0.25)  # a recording's paths must be slow enough to be followed
    site.see("#calibration:has-text('restarted')")
    page.get_by_role("button", name=f"Load {NAME}").press("Enter")
    site.see("#profiles small")
    wait_for_dot_at(site, (0.25, 0.3))
    site.shoot("loaded")

    site.begin("t")
    assert "Touched up" in site.follow().inner_text()
    site.shoot("touched-up")
    site.leave()

    page.get_by_role("button", name="Record a session").press("Enter")
    page.get_by_label("Participant code").fill("P 01")
    site.shoot("consent")
    page.get_by_role("button", name="Continue").press("Enter")
    assert page.locator("#consent").is_visible()
    page.get_by_label("I agree").press("Space")
    page.get_by_role("button", name="Continue").focus()
    site.begin("Enter")
    notice = site.follow()
    assert notice.locator("code").count(), notice.inner_text()
    path = Path(notice.locator("code").inner_text())
    site.shoot("recorded")
    session = load_session(path)
    assert (path.parent, session.subject) == (site.app.folder / "sessions", "P 01")
    assert len({sample.target for sample in session.samples if sample.phase != "pursuit"}) == 45
    assert all(sample.face.eye_region is None for sample in session.samples)
    site.leave()

    page.get_by_role("button", name="Delete").press("Enter")
    site.app.until(lambda: not saved.exists())


def test_a_small_dense_window_calibrates_with_head_motion_and_learns_from_clicks(site):
    page = site.open(768, 432, pixel_ratio=2)
    site.shoot("home")
    page.get_by_text("5 dots").click()
    page.get_by_label("head-motion").check()
    site.begin("c")
    site.follow(until=".target[data-task=move_head] .core")
    site.shoot("head-motion")
    assert site.follow().locator("tbody tr").count() == 5
    site.shoot("calibration")
    site.app.until(lambda: (site.visitor.state.screen.width_px, site.visitor.state.screen.height_px) == (1536, 864))
    site.leave()
    wait_for_dot_at(site, (0.75, 0.3))

    page.get_by_label("Learn from my clicks").check()
    site.visitor.settled_point((0.99, 0.5))
    site.app.until(
        lambda: site.visitor.state.clicks, lambda: (site.visitor.look((0.99, 0.5)), page.mouse.click(760, 216))
    )
    assert re.match(r"\d+ used", site.see("#clicks:has-text('used')").inner_text())
    page.reload()
    site.see("#learn:checked")


def test_a_second_page_is_refused_and_leaving_cancels_only_ones_own_routine(site):
    state = lambda: site.visitor.state  # noqa: E731
    first, before = site.open(), state()
    site.begin("c")
    site.follow(until=".core")
    site.app.until(lambda: state().routine)
    second = site.page = first.context.browser.new_page()
    second.goto(site.url)
    second.keyboard.press("c")
    second.get_by_role("button", name="Start").press("Enter")
    assert "is running" in second.locator(".failure").inner_text(timeout=90_000)
    site.shoot("failure")
    second.context.close()

    site.page = first
    site.follow(until=".target[data-step='2'] .core")
    first.keyboard.press("Escape")
    site.app.until(lambda: not state().routine)
    before.face_id = state().face_id  # A pause in the frames ends an id.
    assert state() == before


def test_the_live_view_says_what_is_wrong(site):
    page, looks = site.open(), site.visitor.looks
    rgb = looks.images[looks.at((0.5, 0.5))]
    scenes = looks.bad_seats(far_scale=0.42, far_corner_px=(185, 140)) | {"well placed": rgb}
    for words, scene in scenes.items():
        site.app.until(page.locator("#advice", has_text=words).is_visible, lambda rgb=scene: site.visitor.show(rgb))
        site.shoot(words.replace(" ", "-"))
    page.wait_for_selector("#advice:has-text('No frames')")
    assert page.locator(".gaze-dot").is_hidden()


def test_images_are_received_only_while_somebody_watches(site):
    def readers():
        return site.app.node.count_subscribers("usb/image_raw")

    site.app.until(lambda: readers() == 1)
    page = site.open()
    site.app.until(lambda: readers() == 2)
    page.close()
    site.app.until(lambda: readers() == 1)


def test_without_a_preview_the_page_says_so_and_receives_no_image(site):
    def restart(preview):
        assert all(site.app.transition("web", label) for label in ("deactivate", "cleanup"))
        assert site.app.set("web", web_preview=preview, web_port=int(site.port)).successful
        assert all(site.app.transition("web", label) for label in ("configure", "activate"))

    restart("never")
    site.open()
    site.see("#no-preview")
    site.see("#position.ok")
    site.shoot("no-preview")
    assert site.app.node.count_subscribers("usb/image_raw") == 1
    restart("auto")
