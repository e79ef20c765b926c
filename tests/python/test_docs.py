"""The code in the manual runs, and so does the larger sample."""

import importlib.util
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import cubind

ROOT = Path(__file__).parents[2]
# What follows it needs another package, and is run by test_dask.py.
DASK_HEADING = "\n## Spread work with Dask\n"


def blocks(text, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return "\n".join(found)


def code(page, language):
    return blocks((ROOT / page).read_text().partition(DASK_HEADING)[0], language)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/guide/python.md",
        "docs/guide/migrating.md",
        "docs/guide/gpu-features.md",
        "docs/guide/interop.md",
    ],
)
def test_the_python_examples_run(dev, python, page, tmp_path, monkeypatch):
    if page in ("docs/guide/gpu-features.md", "docs/guide/interop.md") and dev.architecture < 90:
        pytest.skip("needs an sm_90 GPU")
    if page == "docs/guide/interop.md" and not all(map(importlib.util.find_spec, ("cupy", "torch"))):
        pytest.skip("needs CuPy and PyTorch")
    monkeypatch.chdir(tmp_path)
    result = python(code(page, "python"), CUBIND_DEVICE=dev.id)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("page", "printed"), [("docs/guide/c-api.md", "12 12 12 12\n"), ("docs/guide/migrating.md", "3 5 7\n")]
)
def test_the_c_examples_run(dev, tmp_path, page, printed):
    (tmp_path / "main.c").write_text(code(page, "c"))
    library = Path(cubind._native.LIBRARY_PATH)
    link = [library, f"-Wl,-rpath,{library.parent},--allow-shlib-undefined"]
    compiler = [os.environ.get("CC", "cc"), "-std=c99", "-Wall", "-Werror", f"-I{ROOT}/capi/include"]
    subprocess.run([*compiler, "main.c", *link], cwd=tmp_path, check=True)
    output = subprocess.check_output(
        tmp_path / "a.out", env=os.environ | {"CUBIND_DEVICE": dev.id}, text=True
    )
    assert output == printed


def test_the_particle_simulation_agrees_with_numpy_and_draws(dev, python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = python(
        f"import runpy; runpy.run_path({str(ROOT / 'samples/particles/particles.py')!r})",
        CUBIND_DEVICE=dev.id,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(ElementTree.parse(tmp_path / "particles.svg").findall("{*}circle")) == 6000


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
