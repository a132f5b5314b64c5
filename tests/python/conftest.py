"""Settings that all the Python tests share."""

import pytest
import torch

pytest.register_assert_rewrite("harness")


@pytest.fixture(autouse=True)
def fixed_seed():
    torch.manual_seed(0)
