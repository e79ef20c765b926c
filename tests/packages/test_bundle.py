"""Commands that start together in a new bundle each see the whole .NET runtime."""

import shutil
import subprocess
import tarfile

from outside import CLEAN, ROOT

# Stops half way until it is told to go on, so that the other commands meet a folder that is not yet whole.
HALTING_TAR = """#!/bin/sh
echo unpacked >>"$HOME/log"
mkdir -p "$HOME/cubind/build/dotnet/runtime"
echo half way >&2
read -r _ <"$HOME/go"
exec {tar} "$@"
"""
# Says when its command has come as far as the lock.
TELLING_FLOCK = """#!/bin/sh
echo locking >&2
exec {flock} "$@"
"""


def test_the_runtime_is_unpacked_once_and_before_any_command_runs(tmp_path):
    bundle = tmp_path / "cubind"
    shutil.copytree(ROOT / "scripts", bundle / "scripts")
    shutil.copy(ROOT / "run", bundle)
    (bundle / ".bundle").touch()
    (bundle / "build/dotnet").mkdir(parents=True)
    (tmp_path / "dotnet").write_text("whole")
    with tarfile.open(bundle / "build/dotnet/runtime.tar.xz", "w:xz") as archive:
        archive.add(tmp_path / "dotnet", "runtime/dotnet")
    (tmp_path / "bin").mkdir()
    for name, script in (("tar", HALTING_TAR), ("flock", TELLING_FLOCK)):
        (tmp_path / "bin" / name).write_text(script.format(**{name: shutil.which(name)}))
        (tmp_path / "bin" / name).chmod(0o755)
    subprocess.run(["mkfifo", tmp_path / "go"], check=True)

    def start():
        return subprocess.Popen(
            [bundle / "run", "exec", "cat", bundle / "build/dotnet/runtime/dotnet"],
            env={"HOME": tmp_path, "PATH": f"{tmp_path}/bin:{CLEAN['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    first = start()
    assert "half way\n" in iter(first.stderr.readline, "")
    others = [start() for _ in range(3)]
    for command in others:
        command.stderr.readline()
    (tmp_path / "go").write_text("\n")

    assert [command.communicate(timeout=60)[0] for command in (first, *others)] == ["whole"] * 4
    assert (tmp_path / "log").read_text() == "unpacked\n"
