import fcntl
import gc
import os

import pytest
import samples

import keras_hyperbolic as kh

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# The tests' models are tiny, so XLA's time goes into compiling them.
os.environ.setdefault(
    "XLA_FLAGS",
    "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true "
    "--xla_cpu_parallel_codegen_split_count=1",
)
# The workers inherit these. Otherwise glibc hands back, and faults in again, each step's memory.
os.environ.setdefault("MALLOC_TOP_PAD_", str(1 << 26))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(1 << 28))
gc.set_threshold(100_000)  # Tracing makes many objects, and little garbage.
SLOWEST = ("distribute", "examples", "serving", "resume", "tuning", "text_models", "update")


def pytest_collection_modifyitems(items):
    """The long files go first, so that both workers finish together."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in SLOWEST)


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """A small saved run of each kind, trained when it is first asked for."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root  # The workers share them.

    def folder(name):
        with (root / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (root / name).exists():
                samples.train(name, root / name)
        return root / name

    return folder


@pytest.fixture(scope="session")
def runs(folders):
    loaded = {}
    return lambda name: loaded.get(name) or loaded.setdefault(name, kh.load(folders(name)))


@pytest.fixture
def write(tmp_path):
    def write(content, name="input.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its status, output and unwrapped notes."""
    from keras_hyperbolic.cli.main import main
    from keras_hyperbolic.cli.printing import CONTINUED

    def run(*arguments):
        capsys.readouterr()
        status, output, notes = main(list(map(str, arguments))), *capsys.readouterr()
        return status, output, notes.replace(f"\n{CONTINUED}", " ")

    return run
