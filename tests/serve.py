"""Answers requests as a server would, without this package: `serve.py REQUESTS.json`."""

import json
import sys
from pathlib import Path

import tensorflow as tf
import tensorflow_text  # noqa: F401 (TF Serving links these ops)


def plain(outputs):
    return {
        name: [[key.decode() for key in row] for row in x] if x.dtype == object else x.tolist()
        for name, x in outputs.items()
    }


def answer(folder, requests):
    loaded, answers = tf.saved_model.load(folder), []
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        meta = tf.compat.v1.saved_model.load(session, ["serve"], folder)
        for name, inputs in requests:
            spec = meta.signature_def[name]
            feeds = {spec.inputs[key].name: value for key, value in inputs.items()}
            answers.append(
                [plain(session.run({k: v.name for k, v in spec.outputs.items()}, feeds))]
            )
    for (name, inputs), both in zip(requests, answers, strict=True):
        outputs = loaded.signatures[name](**{k: tf.constant(v) for k, v in inputs.items()})
        both.append(plain({key: x.numpy() for key, x in outputs.items()}))
    graph = meta.graph_def
    nodes = [*graph.node, *(n for function in graph.library.function for n in function.node_def)]
    saved = [name for name, _ in tf.train.list_variables(f"{folder}/variables/variables")]
    shapes = [x.tensor_shape for spec in meta.signature_def.values() for x in spec.inputs.values()]
    return {
        "answers": answers,
        "ops": sorted({node.op for node in nodes}),
        "variables": saved,
        "scalar_inputs": sum(not shape.dim and not shape.unknown_rank for shape in shapes),
    }


if __name__ == "__main__":
    jobs = json.loads(Path(sys.argv[1]).read_text())
    print(json.dumps({name: answer(*job) for name, job in jobs.items()}))
    assert "keras_hyperbolic" not in sys.modules
