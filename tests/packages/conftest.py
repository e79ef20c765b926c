import shutil

import pytest

pytest.register_assert_rewrite("outside")

from outside import ROOT  # noqa: E402


@pytest.fixture
def project(tmp_path):
    """A folder outside the checkout, with a copy of the samples."""
    shutil.copytree(ROOT / "samples", tmp_path / "project/samples")
    return tmp_path / "project"
