"""Training by a model's name, as the command line does."""

from typing import Any

from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs import registry
from keras_hyperbolic.runs.run import Run
from keras_hyperbolic.training import train as training


def train(
    kind: str,
    source: Any,
    output: PathLike | None = None,
    **options: Any,
) -> Run[Any]:
    """Trains the model that has this name. `train("words", ...)` is `train_words(...)`.

    Args:
        kind: The model's name, as after `train` on the command line.
        source: Its input.
        output: A folder for the run and its checkpoints. Without one, nothing is saved.
        **options: What the model's own function takes.

    Returns:
        The model's run.
    """
    return training.train(registry.get_recipe(kind), source, output, **options)
