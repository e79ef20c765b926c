"""The benchmark behind `./run bench`."""
