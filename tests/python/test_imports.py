"""The package's modules import one another in one direction only."""

import ast
import graphlib
from pathlib import Path

import pytest

import cubind


def imports_of(folder):
    """For each module, the package's modules that it imports anywhere, even in a function."""
    sources = {path.stem: path.read_text() for path in folder.glob("*.py")}
    graph = {}
    for module, source in sources.items():
        names = []
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                start = ".".join(filter(None, ["cubind" if node.level else "", node.module]))
                names += [f"{start}.{alias.name}" for alias in node.names]
        inside = [f"{name}.".split(".")[1] for name in names if name.split(".")[0] == "cubind"]
        graph[module] = {name if name in sources else "__init__" for name in inside}
    return graph


def test_no_module_imports_one_that_imports_it():
    order = list(graphlib.TopologicalSorter(imports_of(Path(cubind.__file__).parent)).static_order())
    assert order.index("_native") < order.index("_buffer") < order.index("_device") < order.index("__init__")


@pytest.mark.parametrize(
    "back",
    [
        "def f():\n from .a import A",
        "if TYPE_CHECKING:\n from . import a",
        "import cubind",
        "from . import A",
    ],
)
def test_a_circle_is_noticed_however_it_is_written(tmp_path, back):
    for name, source in {"__init__": "from .a import A", "a": "from .b import B", "b": back}.items():
        (tmp_path / f"{name}.py").write_text(source)
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(imports_of(tmp_path)).prepare()
