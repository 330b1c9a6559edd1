"""Answers requests as a server would, without this package: `serve.py REQUESTS.json`."""

import json
import sys
from pathlib import Path

import tensorflow as tf
import tensorflow_text  # noqa: F401 (TF Serving links these ops)
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel


def plain(outputs):
    return {
        name: [[key.decode() for key in row] for row in x] if x.dtype == object else x.tolist()
        for name, x in outputs.items()
    }


def unserved(folder):
    """The ops of a SavedModel that are not in the list of those that TF Serving runs."""
    (meta,) = SavedModel.FromString(Path(folder, "saved_model.pb").read_bytes()).meta_graphs
    functions = meta.graph_def.library.function
    nodes = [*meta.graph_def.node, *(node for function in functions for node in function.node_def)]
    lines = Path(__file__).with_name("served_ops.txt").read_text().splitlines()
    listed = {op for line in lines for op in line.partition("#")[0].split()}
    forms = (node.attr.get("normalization_form") for node in nodes)
    ops = {
        node.op + (f":{x.s.decode()}" if x else "") for node, x in zip(nodes, forms, strict=True)
    }
    return sorted(ops - listed - {f.signature.name for f in functions})


def answer(folder, requests):
    loaded, answers = tf.saved_model.load(folder), []
    config = tf.compat.v1.ConfigProto()  # The other loader optimizes the graphs, which is slow.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.compat.v1.Session(graph=tf.Graph(), config=config) as session:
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
    saved = [name for name, _ in tf.train.list_variables(f"{folder}/variables/variables")]
    shapes = [x.tensor_shape for spec in meta.signature_def.values() for x in spec.inputs.values()]
    return {
        "answers": answers,
        "unserved": unserved(folder),
        "variables": saved,
        "scalar_inputs": sum(not shape.dim and not shape.unknown_rank for shape in shapes),
    }


if __name__ == "__main__":
    jobs = json.loads(Path(sys.argv[1]).read_text())
    print(json.dumps({name: answer(*job) for name, job in jobs.items()}))
    assert "keras_hyperbolic" not in sys.modules
