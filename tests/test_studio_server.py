"""Whom the studio's server answers, and what it makes of bad requests."""

import json
import math
import queue
import re
import webbrowser
from urllib.parse import urlsplit

import pytest
from hatchling.builders.wheel import WheelBuilder
from helpers import ROOT, stripe_rois
from studios import PATIENCE, WHOLE_SCENE, files_here, polygon, serving, square, stripe_map, stripe_scene

import rsclass
from rsclass.base import limits
from rsclass.web import api, server

PAGE = ROOT / "rsclass/web/page"
PAGE_FILES = [path for path in PAGE.rglob("*") if path.is_file()]
JSON = {"Content-Type": "application/json"}
NEW_CLASS = {"edit": "add class", "revision": 0, "name": "snow"}


@pytest.fixture
def tab():
    with serving(stripe_scene(), stripe_rois()) as opened:
        yield opened


def root_of(tab):
    return f"http://{urlsplit(tab.url).netloc}"


def test_it_listens_on_loopback_only_and_stops(monkeypatch):
    listeners = []
    listen = server.listen
    monkeypatch.setattr(server, "listen", lambda port: listeners.append(listen(port)) or listeners[-1])
    with serving(stripe_scene()) as tab:
        (listener,) = listeners
        port = urlsplit(tab.url).port
        assert listener.getsockname() == ("127.0.0.1", port)
        with pytest.raises(rsclass.RsclassError, match="Choose another with `port=`"):
            rsclass.studio("scene.tif", port=port, browser=False, wait=False)
    assert listener.fileno() == -1


def test_every_address_needs_this_runs_token(tab):
    token = urlsplit(tab.url).path.strip("/")
    with serving("scene.tif") as other:
        other_token = urlsplit(other.url).path.strip("/")
    assert len(token) >= 43
    before = files_here()
    for start in ["", f"/{other_token}", f"/{token[:-1]}", f"/{token}x", "/é", f"/x/{token}"]:
        root = root_of(tab) + start
        answers = [tab.http.get(f"{root}/{name}") for name in ["", "main.js", *(f"api/{one}" for one in api.READING)]]
        answers += [tab.http.post(f"{root}/api/{name}", json=NEW_CLASS) for name in api.WRITING]
        assert {answer.status_code for answer in answers} == {403}
        assert not any(token in answer.text for answer in answers)
    assert files_here() == before
    assert tab.http.get(tab.url.rstrip("/"), follow_redirects=True).url == tab.url


def test_the_host_must_be_loopback_on_any_port(tab):
    for host in ["localhost:8765", "127.0.0.1:1", "[::1]:8765", "LOCALHOST"]:
        assert tab.http.get("api/scene", headers={"Host": host}).status_code == 200, host
    for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test:80", "[", ""]:
        refusal = tab.http.get("api/scene", headers={"Host": host})
        assert refusal.status_code == 403, host
        assert "`allow_host=`" in refusal.text


def test_a_proxys_host_can_be_allowed():
    with serving(stripe_scene(), allow_host=["hub.test", "Lab.test:8888"]) as tab:
        for host, status in {"hub.test": 200, "lab.test:8888": 200, "localhost": 200, "a.hub.test": 403}.items():
            assert tab.http.get("", headers={"Host": host, "Origin": f"https://{host}"}).status_code == status, host


def test_another_site_can_neither_read_nor_edit(tab):
    before = files_here()
    for origin in ["http://other.test", "null", "http://127.0.0.1:1", root_of(tab) + ".other.test", ""]:
        for method in ["GET", "POST", "OPTIONS"]:
            answer = tab.http.request(method, "api/work", json=NEW_CLASS, headers={"Origin": origin})
            assert answer.status_code == 403, origin
            assert "access-control-allow-origin" not in answer.headers
    as_a_form = tab.http.post("api/work", content=json.dumps(NEW_CLASS), headers={"Content-Type": "text/plain"})
    assert as_a_form.status_code == 415
    assert files_here() == before
    assert tab.http.post("api/work", json=NEW_CLASS, headers={"Origin": root_of(tab)}).status_code == 200


def test_every_answer_has_a_strict_policy(tab):
    for address in ["", "main.js", "api/scene", "api/pixel", "missing", root_of(tab)]:
        headers = tab.http.get(address).headers
        policy = dict(rule.split(maxsplit=1) for rule in headers["content-security-policy"].split(";"))
        assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
        assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == "'self'"
        assert headers["x-content-type-options"] == "nosniff"
        assert headers["referrer-policy"] == "same-origin"
        assert "set-cookie" not in headers


def test_the_browser_gets_a_link_that_works_once(monkeypatch):
    links = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", links.put)
    with serving(stripe_scene(), browser=True) as tab:
        link = links.get(timeout=PATIENCE)
        assert urlsplit(tab.url).path.strip("/") not in link
        assert tab.http.get(f"{link}/api/scene").status_code == 403
        assert tab.http.get(link, follow_redirects=True).url == tab.url
        assert tab.http.get(link).status_code == 403


def test_it_serves_the_pages_files_and_no_others(tab):
    types = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
    for path in PAGE_FILES:
        answer = tab.http.get(path.relative_to(PAGE).as_posix().removesuffix("index.html"))
        assert answer.content == path.read_bytes()
        assert answer.headers["content-type"].startswith(types[path.suffix])
    for address in ["%2e%2e/app.py", "..%2fapp.py", "..%5capp.py", "app.py", "scene.tif", "rois.gpkg", "tools/", "%00"]:
        assert tab.http.get(address).status_code == 404, address


def test_the_wheel_holds_the_page():
    shipped = {file.path for file in WheelBuilder(str(ROOT)).recurse_included_files()}
    assert PAGE / "index.html" in PAGE_FILES
    assert set(map(str, PAGE_FILES)) <= shipped


def test_the_page_makes_no_markup_from_text():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write")
    assert [path.name for path in PAGE_FILES if sinks.search(path.read_text("utf-8"))] == []


def test_a_body_is_a_json_object_of_limited_size(tab):
    full = json.dumps(NEW_CLASS).ljust(limits.REQUEST_BYTES).encode()
    assert tab.http.post("api/work", content=full + b" ", headers=JSON).status_code == 413
    assert tab.http.post("api/work", content=iter([full, b" "]), headers=JSON).status_code == 413
    for body in [b"", b"[]", b"null", b"{", b"\xff\xfe\xfd", b"[" * 100_000, b'{"revision": ' + b"9" * 5000 + b"}"]:
        assert tab.http.post("api/work", content=body, headers=JSON).status_code == 400, body[:20]
    assert tab.http.post("api/work", content=full, headers=JSON).status_code == 200


QUERIES = {
    "stretch": WHOLE_SCENE,
    "tile": {"level": 0, "col": 0, "row": 0, "bands": "0,1,2", "low": "0,0,0", "high": "255,255,255"},
    "image-tile": {"image": 0, "level": 0, "col": 0, "row": 0},
    "pixel": {"col": 1, "row": 1},
    "map": WHOLE_SCENE,
    "grown": {"col": 1, "row": 1, "tolerance": 0.5},
    "roi": {"key": 1},
    "scatter": {"x": 0, "y": 1},
}
BAD_WORDS = ["", "x", "nan", "inf", "1e999", "-1e300", "1,2", "nan,nan,nan", "9" * 400]
ODD_WORDS = ["-1", "0", "0.5", "60", str(2**23), str(2**31), str(-(2**31)), "0,0,0", "3e38,-3e38,0", "0.5,5.5,1"]


def test_a_bad_query_is_refused_and_an_odd_one_breaks_nothing():
    with serving(stripe_scene(), stripe_rois(), image="scene.tif") as tab:
        before = files_here()
        wrong = []
        for name, query in QUERIES.items():
            assert tab.http.get(f"api/{name}", params=query).status_code == 200
            for field in query:
                for word in BAD_WORDS + ODD_WORDS:
                    status = tab.http.get(f"api/{name}", params=query | {field: word}).status_code
                    if status not in ([400] if word in BAD_WORDS else [200, 400]):
                        wrong.append((name, field, word[:20], status))
        assert wrong == []
        assert {tab.http.get(f"api/{name}").status_code for name in api.READING} == {200, 400}
        assert files_here() == before


BAD_VALUES = [math.nan, math.inf, -(10**400), [], {}, [[1]], ""]
BAD_SHAPES = [
    polygon(),
    polygon((0, 0), (1, 1)),
    polygon((0, 0), (1, 1), (2, 2)),
    polygon((0, 0), (9, 0), (math.nan, 9)),
    polygon((0, 0), (9, 0), (None, 9)),
    polygon((0, 0), (9, 0), (1e300, 9)),
    polygon((0, 0), (9, 0), (10**400, 9)),
    polygon((0, 0), (9, 0), ("x", 9)),
    polygon((0, 0), (9, 0), (9, 9, 9)),
    polygon(*((step, step % 2) for step in range(limits.ROI_VERTICES + 1))),
    square(0, 0, side=10**6),
    square(0, 0) | {"kind": "circle"},
    *({"kind": kind, "parts": parts} for kind in ("point", "line", "polygon") for parts in ([], [[]], [[[]]], 1, "ab")),
]
EDITS = [
    ("work", {"edit": "add class", "name": "snow"}),
    ("work", {"edit": "change class", "id": 1, "name": "snow", "color": "#123456"}),
    ("work", {"edit": "merge classes", "id": 1, "into": 2}),
    ("work", {"edit": "delete class", "id": 1}),
    ("work", {"edit": "add roi", "classId": 1, "shape": square(0, 0)}),
    ("work", {"edit": "change roi", "key": 1, "classId": 2, "shape": square(0, 0)}),
    ("work", {"edit": "delete roi", "key": 1}),
    ("work", {"edit": "set method", "name": "kmeans", "clusters": 4}),
    ("work", {"edit": "name cluster", "cluster": 1, "classId": 1}),
    ("check", {"edit": "label", "position": 0, "label": "water"}),
]


def test_a_bad_edit_is_refused_and_changes_nothing():
    class_map = stripe_map()
    with serving("scene.tif", stripe_rois(), map=class_map) as tab:
        tab.set_method("kmeans")
        tab.post("check/sample", count=30)
        before = files_here()
        wrong = []
        for name, edit in EDITS:
            fields = edit | {"revision": tab.revisions[name]}
            for field, good in fields.items():
                own = {int: [99_999, -1, 1.5, "x"], str: [1], dict: BAD_SHAPES}[type(good)]
                for value in BAD_VALUES + own if field != "revision" else BAD_VALUES:
                    answer = tab.http.post(f"api/{name}", content=json.dumps(fields | {field: value}), headers=JSON)
                    if answer.status_code != 400 or not answer.json()["error"]:
                        wrong.append((edit["edit"], field, str(value)[:60], answer.status_code))
        assert wrong == []
        assert files_here() == before
