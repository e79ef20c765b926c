"""The compiled extension changes nothing but speed."""

from pathlib import Path

from cubind import _speedups


def test_the_extension_is_in_use():
    assert _speedups.extension is not None


def test_the_package_works_the_same_through_ctypes_alone(python):
    files = [
        str(Path(__file__).with_name(f"test_{name}.py"))
        for name in ("slips", "launches", "jagged", "symbols")
    ]
    result = python(
        f"""
        import sys, pytest
        from cubind import _speedups
        assert _speedups.extension is None
        sys.exit(pytest.main(["-q", "-x", "-p", "no:cacheprovider", *{files!r}]))
        """,
        CUBIND_NO_SPEEDUPS="1",
    )
    assert result.returncode == 0, result.stdout + result.stderr
