"""Settings that all the Python tests share."""

import re

import pytest
import torch

pytest.register_assert_rewrite("harness")


def pytest_addoption(parser):
    parser.addoption(
        "--without-module", action="store_true", help="leave out the files that import taper"
    )


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--without-module") and collection_path.suffix == ".py":
        return bool(re.search(r"^import taper$", collection_path.read_text(), re.MULTILINE)) or None
    return None


@pytest.fixture(autouse=True)
def fixed_seed():
    torch.manual_seed(0)
