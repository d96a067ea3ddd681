"""The studio's page, worked with the mouse and keyboard in Chromium. The saved files tell what it did."""

import contextlib
import csv
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import numpy as np
import pytest
import shapely
from helpers import NAMES, planted, read, stripe_rois
from playwright.sync_api import expect, sync_playwright
from studios import (
    PATIENCE,
    full_disk,
    run_shown,
    saved,
    saved_names,
    serving,
    stripe_map,
    stripe_scene,
    true_name,
    until,
)

import rsclass

pytestmark = pytest.mark.skipif(not shutil.which("chromium") and not os.environ.get("CI"), reason="needs Chromium")
expect.set_options(timeout=1000 * PATIENCE)

FLAGS = "gpu quic background-networking component-update sync".split()
ROIS = "rois.geojson"
TRIANGLE = [(3, 15), (17, 15), (10, 27)]
MARKUP = '<img src=x onerror="alert(1)"><i>&amp;'
ADDED_MARKUP = "img[src=x]"
HOLD_REQUESTS = """path => {
    const send = window.fetch;
    const held = [];
    window.fetch = (url, options) => url.split("?")[0] === path
        ? new Promise((resolve) => held.push(() => resolve(send(url, options))))
        : send(url, options);
    window.releaseRequests = () => {
        window.fetch = send;
        return held.map((release) => release()).length;
    };
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{flag}" for flag in FLAGS)]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


class User:
    """Places are the scene's columns and rows. `problems` are errors, and requests that leave the page's address."""

    def __init__(self, page, url):
        self.page = page
        self.problems = []
        self.foreseen_statuses = {410}  # a later edit overtook the request
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", self._note_message)
        page.on("pageerror", lambda error: self.problems.append(error.stack))
        page.on("dialog", lambda dialog: self.problems.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: self._note_request(request.url, url))
        page.goto(url)
        self.wait("performance.getEntriesByName(location.hash === '#check' ? 'point shown' : 'picture shown').length")

    def _note_message(self, message):
        is_foreseen = any(f"status of {status}" in message.text for status in self.foreseen_statuses)
        if message.type == "error" and not is_foreseen:
            self.problems.append(f"{message.text} at {message.location['url']}")

    def _note_request(self, address, url):
        if not address.startswith((url, "data:", "blob:")):
            self.problems.append(address)

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def wait(self, condition):
        self.page.wait_for_function(f"() => {condition}")

    def wait_for_map(self):
        self.wait("studio.state.mappedVersion === studio.state.work.mapVersion")

    @contextlib.contextmanager
    def editing(self):
        """Waits for the one edit that is made inside."""
        revision = self.page.evaluate("() => studio.state.work.revision")
        yield
        self.wait(f"studio.state.work.revision === {revision + 1}")

    def spot(self, place):
        return self.page.evaluate("place => studio.toWindow(place)", list(place))

    def click(self, *places, **options):
        for place in places:
            self.page.mouse.click(*self.spot(place), **options)

    def drag(self, start, end):
        self.page.mouse.move(*self.spot(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.spot(end), steps=3)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def edit_by(self, *keys):
        with self.editing():
            self.press(*keys)

    def add_class(self, name):
        self["#new-class"].fill(name)
        self.edit_by("Enter")
        self.press("Escape")

    def draw(self, corners):
        self.press("d")
        self.click(*corners)
        self.edit_by("Enter")

    def open_class(self, position):
        self["#classes > li"].nth(position).get_by_title("Rename").click()

    @contextlib.contextmanager
    def on_a_slow_line(self, name):
        """Requests to this part of the API are held in the page until the block ends."""
        self.page.evaluate(HOLD_REQUESTS, f"api/{name}")
        yield
        assert self.page.evaluate("() => releaseRequests()") > 0

    def save_map(self):
        self["#open-save"].click()
        self["#save-start"].click()
        expect(self["#save-check"]).to_be_visible()


@pytest.fixture
def visit(browser):
    """Starts a studio and opens its page, at the address that `route` gives for the studio's own."""
    users = []
    with contextlib.ExitStack() as stack:

        def start(*arguments, route=lambda tab: contextlib.nullcontext(tab.url), **options):
            tab = stack.enter_context(serving(*arguments, **options))
            url = stack.enter_context(route(tab))
            page = stack.enter_context(browser.new_page(viewport={"width": 1280, "height": 720}))
            users.append(User(page, url))
            return users[-1], tab

        yield start
        problems = [problem for user in users for problem in user.problems]
    assert problems == []


@pytest.fixture
def user(visit):
    return visit(stripe_scene(), stripe_rois(ROIS))[0]


def assert_near(shape, corners):
    """The mouse lands on whole pixels of the screen."""
    assert shapely.get_num_coordinates(shape) == len(corners) + 1
    assert shape.hausdorff_distance(shapely.Polygon(corners)) < 0.3


def test_a_newcomer_grows_and_draws_rois_and_saves_the_map(visit, cli):
    user, _ = visit(stripe_scene())
    for name in NAMES:
        user.add_class(name)
    user.press("1")
    user.draw(TRIANGLE)
    user.press("2", "g")
    user.click((30.5, 20.5))
    expect(user["#keep"]).to_be_visible()
    assert saved_names("scene_rois.gpkg") == ["bare"]
    user.edit_by("Enter")
    user.press("3")
    with user.editing():
        user.click((50.5, 20.5), click_count=2)
    user.wait_for_map()
    expect(user["#accuracy"]).to_contain_text("%")
    names, (drawn, forest, water) = zip(*saved("scene_rois.gpkg"))
    assert list(names) == NAMES
    assert_near(drawn, TRIANGLE)
    assert shapely.Point(30.5, 20.5).within(forest) and forest.within(shapely.box(20, 0, 40, 48))
    assert shapely.Point(50.5, 20.5).within(water) and water.within(shapely.box(40, 0, 60, 48))

    user.save_map()
    pixels = read("scene_map.tif")
    assert (pixels == planted()[1]).mean() > 0.99
    run_shown(cli, user["#save-command"].inner_text() + " --overwrite")
    np.testing.assert_array_equal(read("scene_map.tif"), pixels)


def test_a_draft_can_be_mended_or_dropped_and_outlasts_a_pan_and_a_zoom(user):
    user.click((30, 20))
    expect(user["#keep"]).to_be_visible()
    user.press("Escape", "Enter", "d")
    user.click((45, 15), (55, 15), (50, 25))
    user.press("Escape", "Enter")
    user.click(TRIANGLE[0], TRIANGLE[1], (30, 20))
    user.press("Backspace")
    before = user.spot((10, 20))
    user.drag((10, 20), (16, 22))
    panned = user.spot((10, 20))
    assert panned[0] > before[0] + 20
    scale = user.page.evaluate("() => studio.camera.scale")
    user.page.mouse.wheel(0, -100)
    user.wait(f"studio.camera.scale > {scale}")
    np.testing.assert_allclose(user.spot((10, 20)), panned, atol=2)
    with user.editing():
        user.click(TRIANGLE[2], TRIANGLE[0])
    ((name, shape),) = saved(ROIS)[6:]
    assert name == "bare"
    assert_near(shape, TRIANGLE)


def test_an_roi_is_reshaped_reassigned_and_deleted_and_all_is_undone(user):
    first = saved(ROIS)
    user.press("v")
    user.click((9, 8))
    with user.editing():
        user.drag((14, 12), (17, 16))
    assert_near(saved(ROIS)[0][1], [(4, 4), (14, 4), (17, 16), (4, 12)])
    with user.editing():
        user.drag((4, 8), (1, 8))
    assert_near(saved(ROIS)[0][1], [(4, 4), (14, 4), (17, 16), (4, 12), (1, 8)])
    with user.editing():
        user.click((4, 12), button="right")
    assert_near(saved(ROIS)[0][1], [(4, 4), (14, 4), (17, 16), (1, 8)])
    user.edit_by("3")
    assert saved_names(ROIS)[0] == "water"
    user.edit_by("Delete")
    assert saved(ROIS) == first[1:]
    for _ in range(5):
        user.edit_by("Control+z")
    assert saved(ROIS) == first
    expect(user["#undo"]).to_be_disabled()
    user.edit_by("Control+Shift+z")
    assert_near(saved(ROIS)[0][1], [(4, 4), (14, 4), (17, 16), (4, 12)])


def test_regions_are_kept_with_their_class_though_the_user_has_gone_on(user):
    with user.on_a_slow_line("grown"):
        for key, col in [("1", 10.5), ("2", 30.5), ("3", 50.5)]:
            user.press(key)
            user.click((col, 20.5), click_count=2)
    user.wait("studio.state.work.revision === 3")
    assert [(name, true_name(shape.centroid.x)) for name, shape in saved(ROIS)[6:]] == [(n, n) for n in NAMES]


def test_a_drag_builds_on_one_that_is_still_being_saved(user):
    user.press("v")
    user.click((9, 8))
    with user.on_a_slow_line("work"):
        user.drag((14, 12), (17, 16))
        user.drag((4, 12), (1, 16))
    user.wait("studio.state.work.revision === 2")
    assert_near(saved(ROIS)[0][1], [(4, 4), (14, 4), (17, 16), (1, 16)])


def test_saving_waits_for_the_edits_before_it(user):
    with user.on_a_slow_line("work"):
        user["#method"].select_option("mindist")
        user["#open-save"].click()
    expect(user["#save-command"]).to_contain_text("mindist")


def test_a_click_counts_though_its_list_is_drawn_again_meanwhile(user):
    user["#classes .row"].nth(2).hover()
    user.page.mouse.down()
    user.press("2")
    user.page.evaluate("() => new Promise(setTimeout)")
    user.page.mouse.up()
    expect(user["#classes .chosen"]).to_contain_text("water")


def test_classes_are_renamed_recoloured_merged_and_deleted(visit):
    user, tab = visit(stripe_scene(), stripe_rois(ROIS))
    user.open_class(0)
    user["#class-color"].fill("#123456")
    user["#class-name"].clear()
    user["#class-name"].press_sequentially("dunes 2")
    user.edit_by("Enter")
    assert tab.work()["classes"][0] == {"id": 1, "name": "dunes 2", "color": "#123456"}
    assert user.page.evaluate("() => [studio.state.tool, studio.state.classId]") == ["grow", 1]
    user.open_class(1)
    user["#merge-into"].select_option(label="dunes 2")
    with user.editing():
        user["#merge-class"].click()
    assert saved_names(ROIS) == ["dunes 2"] * 4 + ["water"] * 2
    user.open_class(0)
    with user.editing():
        user["#delete-class"].click()
    assert saved_names(ROIS) == ["water"] * 2
    expect(user["#accuracy"]).to_contain_text("two classes")
    with user.editing():
        user["#undo"].click()
    user.page.reload()
    expect(user["#classes > li"]).to_contain_text(["dunes 2", "water"])
    assert saved_names(ROIS) == ["dunes 2"] * 4 + ["water"] * 2


def test_markup_in_a_name_stays_text_all_the_way(visit):
    user, _ = visit(stripe_scene(), stripe_rois(ROIS, name=np.repeat([MARKUP, "forest", "water"], 2).tolist()))
    for selector in ["#classes", "#accuracy", "#rois"]:
        expect(user[selector]).to_contain_text(MARKUP)
    user.foreseen_statuses.add(400)
    user["#new-class"].fill(MARKUP)
    user.press("Enter")
    expect(user["#toast"]).to_contain_text(MARKUP)
    user.save_map()
    user["#save-check"].click()
    user["#point-count"].fill("12")
    user["#draw-sample"].click()
    expect(user["#answers"]).to_contain_text(MARKUP)
    user.press(*"123" * 4)
    user["#show-estimates"].click()
    expect(user["#check-estimates"]).to_contain_text(MARKUP)
    expect(user[ADDED_MARKUP]).to_have_count(0)
    assert MARKUP in saved_names("scene_map_points.gpkg", "label")
    for report in ["scene_map_report.html", "scene_map_accuracy.html"]:
        assert "<img src=x" not in Path(report).read_text("utf-8")


def test_clusters_are_named_by_clicking_them(visit):
    user, _ = visit(stripe_scene())
    with user.editing():
        user["#method"].select_option("kmeans")
    user["#cluster-count"].fill("3")
    user.edit_by("Enter")
    user.wait_for_map()
    for name, cols in {"land": [10, 30], "water": [50]}.items():
        user.add_class(name)
        for col in cols:
            with user.editing():
                user.click((col, 20))
    user.save_map()
    assert rsclass.open_map("scene_map.tif").legend.names == ["land", "water"]
    np.testing.assert_array_equal(read("scene_map.tif"), np.where(planted()[1] == 3, 2, 1))


def test_a_sample_is_labelled_by_keys_through_to_the_estimates(visit):
    rsclass.sample(stripe_map(), 18).write("points.gpkg")
    truth = [true_name(point.x) for _, point in saved("points.gpkg", "label")]
    keys = [str(NAMES.index(name) + 1) for name in truth]
    user, _ = visit("scene.tif", map="map.tif", points="points.gpkg", image="flooded.tif")
    user.press("x", "ArrowRight", str(int(keys[2]) % 3 + 1))
    expect(user["#point-number"]).to_have_text("Point 4 of 18")
    user.press("Control+z")
    expect(user["#point-number"]).to_have_text("Point 3 of 18")
    assert saved_names("points.gpkg", "label")[:3] == ["n/a", None, None]
    user.page.reload()
    expect(user["#point-number"]).to_have_text("Point 2 of 18")
    user.press(*keys[1:-1])
    expect(user["#point-number"]).to_have_text("Point 18 of 18")
    expect(user["#show-estimates"]).to_be_disabled()
    user.press(keys[-1])
    user["#show-estimates"].click()
    expect(user["#check-estimates"]).to_be_visible()
    assert saved_names("points.gpkg", "label") == ["n/a", *truth[1:]]
    for sentence in rsclass.assess("map.tif", "points.gpkg")["summary"]:
        expect(user["#check-estimates"]).to_contain_text(sentence)


def test_an_answer_goes_to_its_point_though_the_file_was_sorted_meanwhile(visit):
    rsclass.sample(stripe_map(), 18).write("points.csv")
    user, _ = visit("scene.tif", map="map.tif", points="points.csv")
    user.foreseen_statuses.add(409)

    def saved_labels():
        return [row["label"] for row in csv.DictReader(Path("points.csv").read_text("utf-8-sig").splitlines())]

    header, *rows = Path("points.csv").read_text("utf-8").splitlines(keepends=True)
    with user.on_a_slow_line("check"):
        user.press("1", "2")
        Path("points.csv").write_text("".join([header, *reversed(rows)]), "utf-8")
    until(lambda: "forest" in saved_labels())
    assert saved_labels() == [""] * 16 + ["forest", "bare"]


def test_the_estimates_wait_to_hear_what_became_of_a_renamed_class(visit):
    rsclass.sample(stripe_map(), 18).write("points.gpkg")
    truth = [true_name(point.x) for _, point in saved("points.gpkg", "label")]
    user, _ = visit("scene.tif", map="map.tif", points="points.gpkg")
    user.press(*(str(NAMES.index(name) + 1) for name in truth))
    expect(user["#show-estimates"]).to_be_enabled()
    before = rsclass.assess("map.tif", "points.gpkg").overall
    rsclass.recode("map.tif", "sand=bare").write("renamed.tif")
    user, _ = visit("scene.tif", map="renamed.tif", points="points.gpkg")
    expect(user["#strangers"]).to_contain_text(f"{truth.count('bare')} points the class bare")
    expect(user["#show-estimates"]).to_be_disabled()
    user["#strangers select"].select_option("It is now sand")
    expect(user["#show-estimates"]).to_be_enabled()
    assert saved_names("points.gpkg", "label") == [name.replace("bare", "sand") for name in truth]
    assert rsclass.assess("renamed.tif", "points.gpkg").overall == before
    user.press("Escape", "Control+z")
    expect(user["#show-estimates"]).to_be_disabled()
    user["#strangers select"].select_option("The map missed it")
    user["#show-estimates"].click()
    expect(user["#check-estimates"]).to_contain_text("'bare' is not in the map")


def test_a_failed_save_raises_an_alarm_and_keeps_the_polygon(user):
    user.foreseen_statuses.add(507)
    user.press("d")
    user.click(*TRIANGLE)
    with full_disk():
        user.press("Enter")
        expect(user["#alarm"]).to_be_visible()
        expect(user["#alarm"]).to_contain_text(ROIS)
        user["#alarm-close"].click()
        user.press("Enter")
        expect(user["#alarm"]).to_be_visible()
    assert len(saved(ROIS)) == 6
    with user.editing():
        user["#alarm-retry"].click()
    expect(user["#alarm"]).to_be_hidden()
    ((_, shape),) = saved(ROIS)[6:]
    assert_near(shape, TRIANGLE)


def test_a_polygon_is_added_to_what_another_tab_has_made(visit):
    user, other = visit(stripe_scene(), stripe_rois(ROIS))
    user.foreseen_statuses.add(409)
    user.page.route("**/api/work/revision", lambda route: route.fulfill(json=0))  # so it cannot hear of that in time
    user.press("d")
    user.click(*TRIANGLE)
    other.edit("delete class", id=3)
    user.press("Enter")
    expect(user["#rois > li"]).to_have_count(5)
    assert saved_names(ROIS) == ["bare", "bare", "forest", "forest", "bare"]


@contextlib.contextmanager
def under_a_prefix(tab, prefix="/user/me/proxy/8765"):
    """The studio's address through a proxy that strips a prefix and passes Host on, as jupyter-server-proxy does."""

    class Forwarder(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            address = urljoin(tab.url, "/").rstrip("/") + self.path.removeprefix(prefix)
            answer = tab.http.request(self.command, address, headers=dict(self.headers), content=body)
            self.send_response_only(answer.status_code)
            for header in answer.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = forward

    class Proxy(ThreadingHTTPServer):
        request_queue_size = 64

    with Proxy(("127.0.0.1", 0), Forwarder) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}{prefix}{urlsplit(tab.url).path}"
        finally:
            proxy.shutdown()


def test_it_works_under_a_proxys_prefix(visit):
    user, _ = visit(stripe_scene(), stripe_rois(ROIS), route=under_a_prefix)
    user.draw(TRIANGLE)
    user.wait_for_map()
    assert_near(saved(ROIS)[6][1], TRIANGLE)
    assert user["#save-report"].evaluate("link => link.href").startswith(user.page.url.partition("#")[0])
