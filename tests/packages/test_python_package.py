"""The wheel, the sdist and a git URL each install into a clean virtual environment, and work there."""

import email
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest
from outside import BUILD, BUILD_TOOLS, JOBS, LICENCES, ROOT, TOOLS, VERSION, assert_stands_alone, run

OLDEST_PYTHON = BUILD / "oldest-python/bin/python3"


def packages_of(python):
    return Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('platlib'))").strip())


def link_packages(source, destination, *names):
    destination.mkdir(exist_ok=True)
    for name in names:
        for path in (source / name, *source.glob(f"{name}-*.dist-info")):
            (destination / path.name).symlink_to(path)


def put_nvrtc(packages):
    """Lays NVRTC out as the wheels of the extra `cu13` do."""
    (toolkit,) = TOOLS.glob("targets/*")
    folder = packages / "nvidia/cu13"
    (folder / "lib").mkdir(parents=True)
    (folder / "include").symlink_to(toolkit / "include")
    for pattern in ("libnvrtc.so.13", "libnvrtc-builtins.so.13.?"):
        (library,) = (toolkit / "lib").glob(pattern)
        # Not a symbolic link, which the search would follow home.
        shutil.copy(library, folder / "lib")


def commit_working_tree(repository):
    names = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT, **BUILD_TOOLS
    )
    for name in filter(lambda name: (ROOT / name).is_file(), names.split("\0")):
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, repository / name)
    run("git", "init", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test", cwd=repository)
    return f"git+file://{repository}"


def settings_for_building(scratch):
    """The tools are the environment's, with no network, and the objects are shared with `./run build`."""
    backend = scratch / "backend"
    link_packages(Path(sysconfig.get_path("purelib")), backend, "scikit_build_core", "packaging", "pathspec")
    absent = " ".join(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("GTest", "SWIG"))
    return BUILD_TOOLS | {
        "PYTHONPATH": backend,
        "CMAKE_PREFIX_PATH": TOOLS,
        "CMAKE_ARGS": f"-DFETCHCONTENT_FULLY_DISCONNECTED=ON -DCUBIND_WARNINGS_AS_ERRORS=ON {absent}",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_DIR": BUILD / "ccache",
        "CCACHE_SLOPPINESS": "locale",
        "CCACHE_BASEDIR": scratch,
        "TMPDIR": scratch,
        "SKBUILD_BUILD_DIR": "build",
    }


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([ROOT / "run", "wheel", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(dist):
    (path,) = dist.glob("*.whl")
    return path


@pytest.fixture(scope="module", params=["wheel", "sdist", "git"])
def venv(request, dist, wheel, tmp_path_factory):
    # The wheel is built with a later Python than the oldest, which shows whether it keeps to the stable ABI.
    base = sys.executable if request.param == "git" else OLDEST_PYTHON
    folder = tmp_path_factory.mktemp("venv")
    run(base, "-m", "venv", "--without-pip", folder)
    python = folder / "bin/python"
    link_packages(packages_of(base), packages_of(python), "numpy")
    put_nvrtc(packages_of(python))

    scratch = tmp_path_factory.mktemp("scratch")
    settings = {} if request.param == "wheel" else settings_for_building(scratch)
    source = wheel if request.param == "wheel" else dist / f"cubind-{VERSION}.tar.gz"
    if request.param == "git":
        source = commit_working_tree(scratch / "repository")
    pip = [sys.executable, "-m", "pip", "--isolated", "--python", python, "install"]
    run(*pip, "--no-index", "--no-cache-dir", "--no-build-isolation", source, **settings)
    shutil.rmtree(scratch)
    yield folder
    shutil.rmtree(folder)


def test_the_five_jobs_run(venv, project):
    for job in JOBS:
        assert f"{job}: " in run(venv / "bin/python", f"samples/python/{job}.py", cwd=project)


def test_it_stands_alone(venv):
    package = packages_of(venv / "bin/python") / "cubind"
    assert_stands_alone(package)
    assert (package / "py.typed").exists()
    maps = run(venv / "bin/python", "-c", "import cubind; print(open('/proc/self/maps').read())")
    for name in ("libcubind", "libdwarf", "cubind_speedups"):
        assert {os.path.dirname(path) for path in re.findall(rf"/\S*/{name}[^/\s]*", maps)} == {str(package)}


def test_the_command_finds_the_nvrtc_beside_it(venv):
    assert f"{packages_of(venv / 'bin/python')}/nvidia/cu13/lib" in run(venv / "bin/cubind", "doctor")


def test_every_part_has_the_projects_version(venv):
    script = """if True:
        import cubind, importlib.metadata as metadata
        print(cubind.__version__, metadata.version("cubind"), cubind._native.lib.cubind_version().decode())
    """
    assert run(venv / "bin/python", "-c", script).split() == [VERSION] * 3
    assert VERSION in run(venv / "bin/cubind", "--version").split()


def test_the_extension_counts_its_references_to_none(venv):
    """Before Python 3.12, None can be freed."""
    script = """if True:
        import sys, cubind
        launch = cubind.device().compile("__global__ void k(int) {}").kernel("k")[1, 1]
        launch(0)
        before = sys.getrefcount(None)
        for _ in range(1000):
            launch(0)
        print(before - sys.getrefcount(None))
    """
    assert abs(int(run(venv / "bin/python", "-c", script))) < 100


def test_the_wheel_serves_every_python_and_old_systems(wheel):
    assert wheel.name == f"cubind-{VERSION}-cp311-abi3-manylinux_2_28_{os.uname().machine}.whl"


def test_the_wheels_libraries_cannot_be_taken_for_another_packages(wheel):
    libraries = {Path(name).name for name in zipfile.ZipFile(wheel).namelist() if ".so" in name}
    assert {re.sub(r"-[0-9a-f]{8}\.so.*", "-HASH", name) for name in libraries} == {
        "libcubind.so",
        "cubind_speedups.abi3.so",
        "libdwarf-HASH",
        "liblz4-HASH",
        "libutf8proc-HASH",
        "libzstd-HASH",
    }


def test_both_packages_have_the_licences_and_extras(dist, wheel):
    info = zipfile.Path(wheel, f"cubind-{VERSION}.dist-info/")
    with tarfile.open(dist / f"cubind-{VERSION}.tar.gz") as sdist:
        for name in LICENCES:
            text = (ROOT / name).read_bytes()
            assert (info / "licenses" / name).read_bytes() == text
            assert sdist.extractfile(f"cubind-{VERSION}/{name}").read() == text
    metadata = email.message_from_bytes((info / "METADATA").read_bytes())
    assert metadata.get_all("Provides-Extra") == ["cu12", "cu13"]
