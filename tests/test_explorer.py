"""The explorer: its layouts, and its page in headless Chromium."""

import base64
import gzip
import itertools
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from explorer_scenes import FOLDER, MARKUP, RECORDER, posts
from playwright.sync_api import expect, sync_playwright

import keras_hyperbolic as kh
from keras_hyperbolic.data import Hierarchy
from keras_hyperbolic.plots.explorer import forest, maps, page, placement, scenes
from keras_hyperbolic.plots.explorer.scenes import Groups
from keras_hyperbolic.vectors import Vectors

STORED = Path(__file__).parent / "stored" / "format-1"
OFFLINE = "background-networking component-update gpu quic sync"


class Tab:
    """A page, with what a reader does on it and sees of it."""

    def __init__(self, page):
        self.page, self.map = page, page.locator("#map")
        self.heading = page.locator("#panel h2")

    def drawn(self, what):
        return self.page.evaluate("new Promise(requestAnimationFrame).then(() => drawn)")[what]

    def labels(self):
        return dict(self.drawn("labels"))

    def middle(self):
        box = self.map.bounding_box()
        return np.array([box["width"], box["height"]]) / 2

    def on_page(self, pixel):
        box = self.map.bounding_box()
        return float(box["x"] + pixel[0]), float(box["y"] + pixel[1])

    def label_at(self, text):
        return np.reshape(self.labels()[text], (2, 2)).mean(axis=0)

    def selected_at(self):
        """The middle of the selected node's ring, which is the last circle drawn."""
        return np.array(self.drawn("circles")[-1][:2])

    def dots(self):
        """The circles within the disk, as complex numbers."""
        (x, y, radius), *dots = self.drawn("circles")
        return np.array([complex(dot[0] - x, y - dot[1]) / radius for dot in dots])

    def search(self, text):
        self.page.fill("#search", text)
        self.page.keyboard.press("Enter")

    def listed(self, title):
        return self.page.locator(f"section:has(h3:text('{title}')) bdi").all_text_contents()

    def drag(self, start, end):
        self.page.mouse.move(*self.on_page(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_page(end))
        self.page.mouse.up()

    def wheel(self, pixel, delta):
        self.page.mouse.move(*self.on_page(pixel))
        self.page.mouse.wheel(0, delta)
        self.drawn("labels")

    def touch(self, starts, ends):
        """Moves a finger from each of `starts` to its end."""
        session = self.page.context.new_cdp_session(self.page)
        for kind, pixels in (("touchStart", starts), ("touchMove", ends), ("touchEnd", [])):
            points = [{"x": x, "y": y} for x, y in map(self.on_page, pixels)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("There is no chromium on PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        flags = [f"--disable-{name}" for name in OFFLINE.split()]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="module")
def window(browser):
    """One page for all tests, as a new one takes longer to start than most of them take to run."""
    window = browser.new_page(offline=True, has_touch=True)
    window.set_default_timeout(15_000)
    window.add_init_script(RECORDER)
    return window


@pytest.fixture
def show(window, tmp_path):
    """Opens a scene or HTML. The test fails if the page logs an error or asks for anything."""
    path = tmp_path / "page.html"

    def show(content, width=1000, motion="reduce"):
        path.write_text(content if isinstance(content, str) else page.render(content), "utf-8")
        window.set_viewport_size({"width": width, "height": 700})
        window.emulate_media(reduced_motion=motion)
        window.goto(path.as_uri())
        window.frames[-1].locator("#note:not(:empty)").wait_for()
        return Tab(window)

    problems = []
    listeners = {
        "console": lambda message: problems.append(message.text),
        "pageerror": lambda error: problems.append(error),
        "request": lambda sent: sent.url.startswith(path.as_uri()) or problems.append(sent.url),
    }
    for event, listener in listeners.items():
        window.on(event, listener)
    yield show
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    assert problems == []


@pytest.fixture(autouse=True)
def few_landmarks(monkeypatch):
    """Spares t-SNE's time, and leaves some documents to be set among the others."""
    monkeypatch.setattr(placement, "LANDMARKS", 45)


def random_table(keys, dim=5, geometry="poincare", **options):
    points = np.random.default_rng(0).uniform(-1, 1, (len(keys), dim)) / np.sqrt(dim)
    return Vectors(keys, points, geometry, **options)


def scene_of(pairs, dim=5, geometry="poincare", **options):
    hierarchy = Hierarchy.from_pairs(pairs, **options)
    return scenes.of_hierarchy(random_table(hierarchy.keys, dim, geometry), hierarchy)


def random_pairs(count):
    rng = np.random.default_rng(0)
    return [(f"node {i}", f"node {int(i * rng.random() ** 2)}") for i in range(1, count)]


@pytest.fixture(scope="module")
def animals():
    pairs = [("mammal", "animal"), ("pet", "animal"), ("canine", "mammal"), (MARKUP, "mammal")]
    pairs += [("n1", "canine"), ("n1", "pet"), ("pug", "n1"), ("poodle", "n1"), ("wolf", "canine")]
    pairs += [("dogfish", "animal"), ("a&b #1 100% é", MARKUP)]
    hierarchy = Hierarchy.from_pairs(pairs)
    table = random_table(hierarchy.keys, names={"n1": ["dog", "Canis_familiáris"]})
    return table, scenes.of_hierarchy(table, hierarchy)


def distances(u, v):
    return 2 * np.arctanh(np.abs((u - v) / (1 - np.conj(u) * v)))


def test_each_subtree_keeps_to_a_wedge_of_its_own():
    scene = scene_of(random_pairs(300))
    frames = {-1: np.eye(2)}
    for node, (length, turn) in enumerate(scene.places.positions):
        c, s = np.cosh(length / 2), np.sinh(length / 2)
        step = np.diag(np.exp([0.5j * turn, -0.5j * turn])) @ [[c, s], [s, c]]
        frames[node] = frames[scene.parents[node]] @ step
    wedges = {}  # Seen from each ancestor, the bearings of the nodes under each of its children.
    for node in range(300):
        child = node
        while (parent := scene.parents[child]) >= 0:
            b, d = np.linalg.solve(frames[parent], frames[node])[:, 1]
            wedges.setdefault(parent, {}).setdefault(child, []).append(np.angle(b / d))
            child = parent
    assert max(map(len, wedges.values())) > 10
    for children in wedges.values():
        spans = sorted((min(angles), max(angles)) for angles in children.values())
        assert all(a[1] < b[0] for a, b in itertools.pairwise(spans))


def test_a_graph_with_cycles_and_islands_keeps_every_link():
    pairs = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d"), ("x", "y")]
    scene = scene_of(pairs, undirected=True)
    keys = scene.points.keys
    drawn = [(child, parent) for child, parent in enumerate(scene.parents) if parent >= 0]
    links = sorted(sorted((keys[a], keys[b])) for a, b in [*drawn, *scene.links])
    assert links == sorted(map(sorted, pairs))
    assert [keys[root] for root in np.flatnonzero(scene.parents < 0)] == ["c", "x"]


def test_a_hierarchy_over_the_limit_loses_its_smallest_subtrees(monkeypatch):
    monkeypatch.setattr(scenes, "MOST_NODES", 3)
    scene = scene_of([("b", "a"), ("c", "b"), ("d", "c"), ("e", "c"), ("e", "f")])
    assert (scene.title, scene.points.keys[:3]) == ("3 of 6 nodes", ["a", "b", "c"])
    assert scene.parents.tolist() == [-1, 0, 1] and not len(scene.links)


def test_words_hang_from_those_of_smaller_radius_and_show_their_true_neighbours(monkeypatch, show):
    monkeypatch.setattr(scenes, "MOST_TEXTS", 150)
    table = random_table([f"w{i}" for i in range(200)], metric="cosine", known=np.arange(200) < 199)
    scene = scenes.of_words(table, np.arange(200))
    keys = scene.points.keys
    assert scene.title == "150 of 200 words"
    assert set(keys[:150]) == {f"w{i}" for i in range(49, 199)}
    assert (scene.parents < np.arange(150)).all() and forest.sizes(scene.parents)[0] == 150
    radii = 2 * np.arctanh(np.linalg.norm(table[keys], axis=1))
    assert (radii[scene.parents[1:]] <= radii[1:150]).all()
    for node, near in enumerate(scene.points.neighbours):
        assert [keys[other] for other in near] == [k for k, _ in table.most_similar(keys[node], 8)]
        if earlier := [other for other in near if other < node]:
            assert scene.parents[node] == earlier[0]

    tab, node = show(scene), int(np.argmax(scene.points.neighbours.max(axis=1)))
    expect(tab.page.locator("#panel")).to_contain_text("The radius is the trained distance")
    tab.search(keys[node])
    remarks = tab.page.locator("#panel li small").all_text_contents()
    for other, remark in zip(scene.points.neighbours[node], remarks, strict=True):
        assert remark.endswith(f"radius {radii[other]:.2f}")
        assert remark.startswith("not drawn") == (other >= 150)


def test_the_map_of_documents_keeps_clusters_together_and_names_them(show):
    labels, keys = np.arange(450) % 3, [f"post {i}" for i in range(450)]
    table = Vectors(keys, np.eye(5)[labels] + random_table(keys).vectors / 4, "sphere")
    scene = scenes.of_documents(table, Groups(labels, [["red", "rose"], ["green"], [MARKUP]]))
    apart = np.linalg.norm(scene.places.positions[:, None] - scene.places.positions, axis=2)
    assert (scene.groups[apart.argsort()[:, 1]] == scene.groups).all()
    assert not scene.points.radii.any()

    tab = show(scene)
    expect(tab.page.locator("#note")).to_contain_text("This is a projection")
    assert tab.listed("Topics") == list(tab.labels()) == ["red rose", "green", MARKUP]
    tab.search("post 33")
    tab.page.mouse.move(*tab.on_page(tab.selected_at()))
    expect(tab.page.locator("#tip > *")).to_have_text(["post 33", "red rose"])
    middle = tab.middle()
    tab.drag(middle, middle + 50)
    assert tab.selected_at() == pytest.approx(middle + 50, abs=1)
    tab.touch([middle, middle - 40], [middle, middle - 80])  # A pinch to twice the size.
    assert tab.selected_at() == pytest.approx(middle + 100, abs=2)


def test_finer_topics_appear_on_zooming_in(show):
    tab = show(posts())
    assert set(tab.labels()) == {"sport game", "food", "space"}
    tab.wheel(tab.label_at("sport game") * [0.4, 1], -400)
    assert {"hockey", "baseball"} <= set(tab.labels()) and "sport game" not in tab.labels()


def test_search_finds_a_topic_and_choosing_it_goes_there(show):
    tab = show(posts())
    tab.page.fill("#search", "hockey")
    expect(tab.page.get_by_role("option").first).to_contain_text("a topic of 200 documents")
    tab.page.keyboard.press("Enter")
    expect(tab.heading).to_have_text("hockey")
    assert tab.label_at("hockey") == pytest.approx(tab.middle(), abs=80)
    assert not {"food", "baseball"} & set(tab.labels())
    tab.page.get_by_role("button", name="sport game").click()
    assert tab.listed("Finer topics") == ["hockey", "baseball"]


def test_a_document_shows_its_words_and_brings_its_neighbours_into_view(show):
    scene = posts()
    node = scene.points.keys.index(f"{FOLDER}/7.txt")
    scene.points.neighbours[node, -1] = np.argmax(scene.groups == 2)  # On a far island.
    tab = show(scene)
    tab.search("puck7 goal")
    expect(tab.page.locator("#panel > p")).to_have_text("puck7 goal")
    expect(tab.page.locator("#panel blockquote")).to_have_text(f"{MARKUP} 7")
    assert "puck7 goal" in tab.labels() and tab.listed("Topic") == ["sport game", "baseball"]
    rings = np.array(tab.drawn("circles")[-9:])[:, :2]
    assert (rings > 0).all() and (rings < 2 * tab.middle()).all()
    assert all(re.fullmatch(r".*….*\d+\.txt", name) for name in tab.listed("Nearest"))
    assert len(set(tab.listed("Nearest"))) == 8 and max(map(len, tab.listed("Nearest"))) <= 32


@pytest.mark.parametrize("kind", ["plane", "disk"])
def test_the_wheel_cannot_empty_the_map_and_show_all_restores_it(show, animals, kind):
    tab = show(posts() if kind == "plane" else animals[1])
    opening, middle = tab.drawn("labels"), tab.middle()
    for _ in range(25):
        tab.wheel(middle * [1.6, 0.5], -600)
    assert any(radius < 20 for _, _, radius in tab.drawn("circles"))
    for step in ([150, 0], [0, 150], [-150, 0], [0, -150]):  # A loop turns the hyperbolic plane.
        tab.drag(middle, middle + step)
    tab.page.click("#home")
    assert tab.drawn("labels") == opening


def test_a_double_click_selects_what_a_click_does(show):
    tab = show(scene_of(random_pairs(300)))
    name = list(tab.labels())[8]
    tab.page.mouse.dblclick(*tab.on_page(tab.label_at(name)), delay=60)
    expect(tab.heading).to_have_text(name)
    tab.search("node 0")
    child = tab.listed("Children")[0]
    tab.page.locator("#panel li button").first.dblclick()
    expect(tab.heading).to_have_text(child)


def test_a_taxonomy_lists_its_top_categories_each_in_a_colour_of_its_own(show):
    pairs = [(f"item {i}", f"top {i % 14 if i < 28 else 0}") for i in range(200)]
    scene = scene_of([*pairs, *((f"top {i}", "all") for i in range(14))])
    assert len(set(scene.groups[scene.tops])) == 14
    assert (scene.groups[15:] == scene.groups[scene.parents[15:]]).all()
    tab = show(scene)
    assert set(tab.listed("Top categories")) == {f"top {i}" for i in range(14)} <= set(tab.labels())


def test_search_counts_its_matches_and_forgives_spelling(show):
    names = ["Men’s Shoes", "Arts & Crafts", "Nabiał", "Große Größen"]
    tab = show(scene_of([(name, "all") for name in [*names, *(f"item {i}" for i in range(357))]]))
    for typed, name in zip(
        ["shoes men's", "arts and crafts", "nabial", "GROSSEN"], names, strict=True
    ):
        tab.page.fill("#search", typed)
        expect(tab.page.locator("#results bdi")).to_have_text([name])
    tab.page.fill("#search", "item")
    expect(tab.page.locator("#count")).to_contain_text("20 of 357")
    tab.page.get_by_role("button", name="Show more").click()
    expect(tab.page.get_by_role("option")).to_have_count(357)


def test_search_select_reload_and_go_back(show, animals):
    table, scene = animals
    tab = show(scene)
    expect(tab.page.locator("#note")).to_contain_text("This is a layout, not the trained points")
    tab.page.fill("#search", "dog")
    expect(tab.page.locator("#results bdi")).to_have_text(["dog", "dogfish"])
    tab.search("canis familiaris")
    expect(tab.heading).to_have_text("dog")
    assert tab.listed("Path") == ["animal", "mammal", "canine"]
    assert tab.listed("Also under") == ["pet"]
    assert tab.listed("Children") == ["poodle", "pug"]
    assert tab.listed("Nearest") == [key for key, _ in table.most_similar("n1", 8)]
    assert {"dog", "canine", "poodle", "pug"} <= tab.labels().keys()

    tab.page.mouse.click(*tab.on_page(tab.label_at("pug")))
    expect(tab.heading).to_have_text("pug")
    tab.page.reload()
    expect(tab.heading).to_have_text("pug")
    assert tab.selected_at() == pytest.approx(tab.middle(), abs=0.5)
    tab.page.go_back()
    expect(tab.heading).to_have_text("dog")
    tab.page.goto(tab.page.url + "%-gone")
    expect(tab.page.get_by_role("alert")).to_have_text("No point here has the key “n1%-gone”.")
    expect(tab.heading).to_have_count(0)


def test_names_stay_text(show, animals):
    tab = show(animals[1])
    tab.page.fill("#search", "<img")
    expect(tab.page.locator("#results bdi")).to_have_text([MARKUP])
    tab.page.get_by_role("option").click()
    tab.page.mouse.move(*tab.on_page(tab.label_at(MARKUP)))
    expect(tab.page.locator("#tip bdi")).to_have_text(MARKUP)
    expect(tab.heading).to_have_text(MARKUP)
    assert tab.page.locator("img").count() == 0
    tab.page.get_by_role("button", name="a&b").first.click()
    tab.page.reload()
    expect(tab.heading).to_have_text("a&b #1 100% é")


def test_two_dimensions_show_the_trained_points_and_a_drag_keeps_their_distances(show):
    hierarchy = Hierarchy.from_pairs([("b", "a"), ("c", "b")])
    points = np.array([0.1j, 0.4 + 0.1j, -0.2 - 0.5j])
    ball = kh.manifolds.PoincareBall(curvature=4.0)
    table = Vectors(hierarchy.keys, np.column_stack([points.real, points.imag]) / 2, ball)
    tab = show(scenes.of_hierarchy(table, hierarchy))
    expect(tab.page.locator("#note")).to_contain_text("These are the trained points")
    assert tab.dots() == pytest.approx(points)
    radius = tab.drawn("circles")[0][2]
    tab.drag(*(tab.middle() + radius * np.array([z.real, -z.imag]) for z in (points[1], 0.3j)))
    moved = tab.dots()
    assert moved[1] == pytest.approx(0.3j, abs=0.005)
    assert distances(moved[:, None], moved) == pytest.approx(distances(points[:, None], points))
    expect(tab.heading).to_have_count(0)  # A drag is no click.


def test_trained_points_stay_sharp_at_a_radius_of_32(show):
    hierarchy = Hierarchy.from_pairs([("a", "root"), ("b", "root")])
    angles = 1 + np.array([0, 1 / np.sinh(32)])
    deep = np.tanh(16) * np.column_stack([np.cos(angles), np.sin(angles)])
    table = Vectors(hierarchy.keys, [*deep, [0, 0]])
    tab = show(scenes.of_hierarchy(table, hierarchy))
    tab.search("a")
    tab.drag(tab.middle(), tab.middle() + 60)
    assert distances(*tab.dots()[:2]) == pytest.approx(table.distance("a", "b"), abs=0.02)


def test_a_layout_stays_sharp_at_any_depth(show):
    pairs = [
        (f"{kind} {i + 1:04}", f"step {i:04}") for i in range(1000) for kind in ("step", "leaf")
    ]
    tab = show(scene_of(pairs, undirected=True), motion="no-preference")
    tab.search("step 0960")
    expect(tab.heading).to_have_text("step 0960")
    assert any(tab.selected_at() == pytest.approx(tab.middle(), abs=0.01) for _ in range(200))
    assert {"step 0959", "step 0960", "step 0961"} <= tab.labels().keys()


def test_a_drag_may_go_on_for_longer_than_a_float_has_digits(show):
    hierarchy = Hierarchy.from_pairs([(f"{i + 1:02}", f"{i:02}") for i in range(16)])
    points = np.tanh(1.5 * np.arange(-8, 9))[:, None] * [0.6, 0.8]  # Three apart, in a line.
    tab = show(scenes.of_hierarchy(Vectors(hierarchy.keys, points), hierarchy))
    tab.search("00")
    (x, y, radius), middle = tab.drawn("circles")[0], tab.middle()
    for _ in range(16):
        ahead = max(tab.dots(), key=lambda z: z.imag * (abs(z) < 0.95))
        tab.drag((x + radius * ahead.real, y - radius * ahead.imag), middle)
    tab.map.press("Enter")
    expect(tab.heading).to_have_text("16")


def test_labels_never_overlap_and_more_appear_close_by(show):
    scene = scene_of(random_pairs(1400))
    tab = show(scene)
    from_afar = tab.labels()
    tab.search("node 20")
    children = tab.listed("Children")
    assert len(children) > 5 and not from_afar.keys() & children
    assert len(tab.labels().keys() & children) > 0.8 * len(children)
    for labels in (from_afar, tab.labels()):
        assert len(labels) > 30
        for a, b in itertools.combinations(labels.values(), 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_the_keyboard_alone(show, animals):
    tab = show(animals[1])
    keyboard = tab.page.keyboard
    keyboard.type("/dog")
    for key in ("ArrowDown", "Enter"):
        keyboard.press(key)
    expect(tab.heading).to_have_text("dogfish")
    keyboard.press("ArrowRight")
    assert tab.selected_at() == pytest.approx(tab.middle() - [40, 0], abs=0.5)
    for key in ("Home", "Enter"):
        keyboard.press(key)
    expect(tab.heading).to_have_text("animal")
    for key in ("Tab", "Tab", "Enter"):
        keyboard.press(key)
    expect(tab.heading).to_have_text("mammal")


def test_touch_in_a_narrow_window(show, animals):
    tab = show(animals[1], width=340)
    tab.page.touchscreen.tap(*tab.on_page(tab.label_at("mammal")))
    expect(tab.heading).to_have_text("mammal")
    expect(tab.page.locator("#panel li").first).to_be_in_viewport(ratio=1)
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 340
    tab.touch([tab.middle()], [tab.middle() + 50])
    assert tab.selected_at() == pytest.approx(tab.middle() + 50, abs=1)


def test_the_selected_point_has_its_label_in_a_narrow_crowd(show):
    name = "WIDE WORDS MAKE A MOMENTOUSLY WORDY NAME"
    tab = show(scene_of([(name, "all"), *((f"item {i}", name) for i in range(80))]), width=300)
    tab.search("wide")
    assert next(iter(tab.labels())).startswith("WIDE WORDS")


@pytest.mark.parametrize("geometry", ["euclidean", "sphere"])
def test_other_geometries_show_their_own_plane_or_a_layout(geometry):
    flat, high = (scene_of([("b", "a"), ("c", "b")], dim, geometry) for dim in (2, 3))
    assert (flat.places.space, high.places.space) == ("plane", "tree")
    assert flat.places.positions == pytest.approx(random_table("abc", 2, geometry).vectors)


def test_a_table_of_one_row_opens(show):
    table = random_table(["only"], geometry="sphere")
    assert scenes.of_table(table).places.positions.tolist() == [[0, 0]]
    tab = show(scenes.of_documents(table, Groups(np.zeros(1, int), [["a"]])))
    tab.search("only")
    assert tab.selected_at() == pytest.approx(tab.middle(), abs=0.5)


def test_a_dot_under_another_nodes_label_is_what_a_click_selects(show):
    scene = scene_of(random_pairs(1400))
    tab = show(scene)
    dots = tab.drawn("circles")[1:]
    covered = (
        (name, (x, y))
        for name, (left, top, right, bottom) in tab.labels().items()
        for x, y, _ in dots
        if left + 3 < x < right - 3 and top < y < bottom
    )
    name, dot = next(covered)
    tab.page.mouse.click(*tab.on_page(dot))
    expect(tab.heading).to_have_text(re.compile(r"node \d+"))
    assert tab.heading.text_content() != name


def test_search_tells_senses_apart_and_forgets_a_cleared_query(show):
    hierarchy = Hierarchy.from_pairs([("head.n.01", "part"), ("head.n.02", "part")])
    table = random_table(hierarchy.keys, names={"head.n.01": ["head"], "head.n.02": ["head"]})
    tab = show(scenes.of_hierarchy(table, hierarchy))
    tab.page.fill("#search", "head")
    assert len(set(tab.page.get_by_role("option").all_text_contents())) == 2
    tab.page.click("#home")
    for key in ("/", "ArrowDown", "Enter"):
        tab.page.keyboard.press(key)
    assert tab.page.get_by_role("option").count() == tab.heading.count() == 0


def test_back_returns_to_the_same_place_in_a_list(show):
    tab = show(scene_of([(f"item {i}", "all") for i in range(200)]))
    tab.search("all")
    tab.page.get_by_role("button", name="188 more").click()
    row = tab.page.locator("#panel li button").nth(150)
    row.scroll_into_view_if_needed()
    name, place = row.text_content(), row.bounding_box()
    row.click()
    expect(tab.heading).to_have_text(name)
    tab.page.go_back()
    expect(tab.heading).to_have_text("all")
    assert (row.text_content(), row.bounding_box()) == (name, place)


def test_a_topics_label_stands_on_the_island_that_has_its_words(show):
    hockey = np.arange(300) < 100  # The smaller of one topic's two islands.
    points = np.c_[9 * hockey, np.zeros(300)] + np.random.default_rng(0).random((300, 2))
    table = Vectors([str(row) for row in range(300)], points, "euclidean")

    def words(rows):
        return [["hockey", "puck"] if hockey[row] else ["pitcher", "inning"] for row in rows]

    tab = show(scenes.of_documents(table, Groups(np.zeros(300, int), [["hockey"]]), None, words))
    assert tab.label_at("hockey")[0] > 1.5 * tab.middle()[0]


def test_a_click_on_a_topics_label_selects_it_and_the_address_keeps_it(show):
    tab = show(posts())
    tab.page.mouse.click(*tab.on_page(tab.label_at("sport game")))
    expect(tab.heading).to_have_text("sport game")
    tab.page.reload()
    expect(tab.heading).to_have_text("sport game")
    tab.search("puck7 goal")
    expect(tab.page.locator("#panel > p")).to_have_text("puck7 goal")
    tab.page.go_back()
    expect(tab.heading).to_have_text("sport game")


def test_search_finds_the_words_of_a_text_whatever_the_punctuation(show):
    scene = posts()
    scene.texts[5], scene.words[6], scene.words[7] = "The goalie (Roy) said: no!", "C", "C++"
    tab = show(scene)
    for query, node in {"roy said": 5, '"goalie, Roy?"': 5, "c++": 7, "++": 7, "c": 6}.items():
        tab.search(query)
        expect(tab.page.locator("#panel > p")).to_have_text(scene.words[node])


def test_a_words_more_general_neighbours_are_marked(show):
    radii = dict(zip("abcde", [0.1, 0.2, 0.3, 0.4, 0.5], strict=True))
    table = Vectors(list(radii), np.diag(list(radii.values())), metric="cosine")
    tab = show(scenes.of_words(table, np.ones(5)))
    tab.search("c")
    marked = tab.page.locator("#panel li", has_text="more general").locator("bdi")
    assert sorted(marked.all_text_contents()) == ["a", "b"]


def test_a_phone_shows_the_whole_footer_and_each_title_names_its_run(show, tmp_path):
    kh.load(STORED / "words").save(tmp_path / "poems")
    kh.load(tmp_path / "poems").plot(tmp_path / "run.html")
    tab = show((tmp_path / "run.html").read_text("utf-8"), width=375)
    assert re.fullmatch(r"poems · \d+ words", tab.page.title())
    note = tab.page.locator("#note")
    assert note.evaluate("note => note.scrollHeight <= note.clientHeight")
    assert (
        sum(map(note.bounding_box().get, ("y", "height")))
        <= tab.page.locator("#panel").bounding_box()["y"]
    )


def test_a_map_shows_its_trained_points_with_the_trees_edges_and_the_users_labels(show):
    points = np.array([0.5 + 0.1j, 0.5 - 0.1j, -0.4])
    table = Vectors(["ape", "human", "oak"], np.c_[points.real, points.imag])
    groups = Groups(np.array([0, 0, 1]), [["animal"], ["plant"]])
    edges = np.array([[4, 3], [0, 4], [1, 4], [2, 3]])
    tab = show(maps.scene(maps.draw(table, groups, edges, is_tree=True), scale=10))
    assert all(abs(tab.dots() - point).min() < 1e-6 for point in points)
    assert tab.listed("Labels") == ["animal", "plant"]
    assert set(tab.labels()) <= {"animal", "plant", *table.keys}
    tab.search("human")
    assert len(tab.listed("Path")) == 2 and tab.listed("Nearest") == ["ape", "oak"]
    distance = tab.page.locator("section:has(h3:text('Nearest')) small").first.text_content()
    assert float(distance) == pytest.approx(10 * distances(*points[:2]), abs=0.01)


def written(path):
    packed = re.search(r'id="scene"[^>]*>([^<]*)', path.read_text(encoding="utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


@pytest.mark.parametrize(
    ("kind", "noun"),
    [("hierarchy", "nodes"), ("words", "words"), ("sentences", "sentences"), ("jose", "documents")],
)
def test_the_command_writes_a_page_with_the_runs_own_neighbours(cli, tmp_path, kind, noun):
    assert cli("plot", STORED / kind, "-o", tmp_path / "run.html")[0] == 0
    scene, run = written(tmp_path / "run.html"), kh.load(STORED / kind)
    assert scene["title"] == f"{len(run.table(noun))} {noun}"
    keys, values = zip(*run.neighbors(scene["keys"][3], 8, table=noun), strict=True)
    assert tuple(scene["keys"][node] for node in scene["neighbours"][3]) == keys
    assert scene["values"][3] == pytest.approx(values, abs=0.001)


def test_labels_colour_the_map_and_a_chart_is_no_page(write, tmp_path):
    run, path = kh.load(STORED / "jose"), tmp_path / "run.html"
    with pytest.raises(ValueError, match="still picture"):
        run.plot(path, "curves")
    given = dict(zip(run.table("documents").keys, itertools.cycle("yxx")))
    run.plot(path, labels=write("".join(f"{key}\t{label}\n" for key, label in given.items())))
    scene = written(path)
    assert [scene["clusters"][i] for i in scene["groups"]] == [[given[k]] for k in scene["keys"]]


def test_a_documents_opening_enters_the_page_only_when_asked_for(cli, write, tmp_path):
    source = write("".join(f"Dear {name}, the sail is torn\n" for name in "ABCDEF"), "posts.txt")
    kh.train_jose(source, tmp_path / "run", epochs=0, verbose=False)
    command = ("plot", tmp_path / "run", "-o", tmp_path / "run.html")
    assert cli(*command)[0] == 0 and "Dear" not in str(written(tmp_path / "run.html"))
    assert cli(*command, "--texts", source)[0] == 0
    scene = written(tmp_path / "run.html")
    assert scene["texts"][scene["keys"].index("2")] == "Dear B, the sail is torn"
    assert "lack 5 of the run's documents" in cli(*command, "--texts", write("other\n"))[2]


def test_a_notebook_shows_a_run_inline(show):
    run = kh.load(STORED / "hierarchy")
    notebook = show(f"<!doctype html>{run._repr_html_()}").page
    frame = notebook.frame_locator("iframe")
    frame.locator("#search").fill(key := run.vectors.keys[-1])
    frame.get_by_role("option").first.click()
    expect(frame.locator("#panel h2")).to_have_text(key)
    assert "#" not in notebook.url
