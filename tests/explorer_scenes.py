"""What the explorer's tests share between browsers."""

import numpy as np

from keras_hyperbolic.plots.explorer import scenes
from keras_hyperbolic.vectors import Vectors

MARKUP = "</script><img src=x>"
FOLDER = "archive-of-posts/2024/exported_from_the_forum"

# The map is a canvas, so the tests read what its last frame wrote: text, and circles.
RECORDER = """
const prototype = CanvasRenderingContext2D.prototype;
const listen = (name, note) => {
  const original = prototype[name];
  prototype[name] = function (...given) { note(this, ...given); original.apply(this, given); };
};
listen("clearRect", () => { window.drawn = { labels: [], circles: [] }; });
listen("arc", (_, x, y, radius) => drawn.circles.push([x, y, radius]));
listen("fillText", (context, text, x, y) => {
  const { width, actualBoundingBoxAscent: up, actualBoundingBoxDescent: down } =
    context.measureText(text);
  drawn.labels.push([text, [x, y - up, x + width, y + down]]);
});
"""


def posts():
    """1,200 documents in three topics, of which the first has two finer ones."""
    rows = np.arange(1200)
    finer = np.where(rows % 6 < 2, rows % 6, -1)
    places = np.array([[0, 0], [1.2, 0], [9, 0], [9, 1], [4, 7], [5, 7]])[rows % 6]
    points = places + np.random.default_rng(0).uniform(-0.4, 0.4, (1200, 2))
    table = Vectors([f"{FOLDER}/{row}.txt" for row in rows], points, "euclidean")
    return scenes.of_documents(
        table,
        scenes.Groups(rows % 6 // 2, [["sport", "game"], ["food"], ["space"]]),
        scenes.Groups(finer, [["hockey"], ["baseball"]]),
        lambda listed: [[f"puck{row}", "goal"] for row in listed],
        {key: f"{MARKUP} {row}" for row, key in enumerate(table.keys)},
    )
