"""Written by CMake, from the project's version."""

VERSION = "0.1.0"
