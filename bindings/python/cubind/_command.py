"""The wheel's `cubind` command, which hands over to the native program."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = Path(__file__).with_name("bin") / "cubind"
    try:
        os.execv(program, ["cubind", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"cubind: cannot run {program}: {error.strerror}. Install the package again")
