"""What `cmake --install` gives works from anywhere, through CMake and through pkg-config."""

import shlex

import pytest
from outside import (
    BUILD,
    BUILD_TOOLS,
    CC,
    JOBS,
    LICENCES,
    ROOT,
    TOOLS,
    VERSION,
    assert_stands_alone,
    attempt,
    code,
    dynamic_section,
    run,
)

MAJOR, MINOR, _ = map(int, VERSION.split("."))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was staged, and then moved to a place that it has never heard of."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "meant", DESTDIR=folder / "stage", **BUILD_TOOLS)
    assert not (folder / "meant").exists()
    return (folder / "stage" / (folder / "meant").relative_to("/")).rename(folder / "moved")


@pytest.fixture
def lib(prefix):
    (library,) = prefix.glob("**/libcubind.so")
    return library.parent


def assert_the_jobs_run(folder, project):
    for job in JOBS:
        assert f"{job}: " in run(folder / job, cwd=project, CUDA_HOME=TOOLS)


def test_find_package_builds_the_guides_project_and_the_five_jobs(prefix, project):
    (project / "main.c").write_text(code("docs/guide/c-api.md", "c"))
    jobs = (f"add_executable({j} samples/c/{j}.c)\ntarget_link_libraries({j} cubind::cubind)\n" for j in JOBS)
    (project / "CMakeLists.txt").write_text(code("docs/guide/install.md", "cmake") + "".join(jobs))
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project, **BUILD_TOOLS)
    run("cmake", "--build", "build", cwd=project, **BUILD_TOOLS)
    assert_the_jobs_run(project / "build", project)
    assert run(project / "build/app", CUDA_HOME=TOOLS).startswith("12 12 12 12\n")


def test_pkg_config_builds_the_five_jobs(lib, project):
    def ask(*options):
        return shlex.split(
            run(TOOLS / "bin/pkg-config", *options, "cubind", PKG_CONFIG_PATH=lib / "pkgconfig")
        )

    assert ask("--modversion") == [VERSION]
    flags = [*ask("--cflags", "--libs"), f"-Wl,-rpath,{ask('--variable=libdir')[0]}"]
    for job in JOBS:
        run(CC, f"samples/c/{job}.c", "-o", job, *flags, cwd=project)
    assert_the_jobs_run(project, project)


@pytest.mark.parametrize(
    ("wanted", "is_found"),
    [(f"{VERSION} EXACT", True), (MAJOR, True), (f"{MAJOR}.{MINOR + 1}", False), (MAJOR + 1, False)],
)
def test_find_package_checks_the_version(lib, tmp_path, wanted, is_found):
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.16)\nproject(app NONE)\nfind_package(cubind {wanted} REQUIRED)"
    )
    result = attempt("cmake", ".", "-GNinja", f"-Dcubind_DIR={lib}/cmake/cubind", cwd=tmp_path, **BUILD_TOOLS)
    assert (result.returncode == 0) == is_found, result.stderr
    assert is_found or f"version: {VERSION}" in result.stderr


def test_the_library_is_versioned(lib):
    assert (lib / "libcubind.so").resolve().name == f"libcubind.so.{VERSION}"
    assert dynamic_section(lib / f"libcubind.so.{MAJOR}", "SONAME") == [f"libcubind.so.{MAJOR}"]


def test_it_stands_alone(prefix):
    assert_stands_alone(prefix)


def test_the_command_runs(prefix):
    assert VERSION in run(prefix / "bin/cubind", "--version").split()
    assert "libnvrtc" in run(prefix / "bin/cubind", "doctor", CUDA_HOME=TOOLS)


def test_the_licences_are_there(prefix):
    for name in LICENCES:
        assert (prefix / "share/doc/cubind" / name).read_bytes() == (ROOT / name).read_bytes()


@pytest.mark.parametrize("file", ["lib/libcubind.so", "bin/cubind"])
def test_a_built_file_looks_for_no_library_in_the_current_folder(file):
    (search_path,) = dynamic_section(BUILD / file, "R(?:UN)?PATH")
    assert all(folder.startswith(("/", "$ORIGIN")) for folder in search_path.split(":"))
