"""Layer, RMS, group, instance and batch norm, against PyTorch."""

import pytest
import torch
from harness import assert_matches
from torch.nn import functional

aten = torch.ops.aten


def example(*sizes):
    torch.manual_seed(0)
    channels = sizes[1]
    return torch.randn(sizes) + 1, torch.rand(4, channels) + 0.5


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_norms(dtype, layout):
    def function(x, parameters):
        x = x.to(dtype).contiguous(memory_format=layout)
        weight, bias, mean, variance = parameters.to(dtype)
        tokens = x.permute(0, 2, 3, 1)
        return {
            "layer": [
                functional.layer_norm(tokens, [18], weight, bias),
                functional.layer_norm(x, [18, 5, 7], eps=0.1),
                aten.native_layer_norm(tokens, [18], None, bias, 1e-5),
            ],
            "rms": [
                functional.rms_norm(tokens, [18], weight),
                functional.rms_norm(x, [5, 7], eps=1.0),
            ],
            "group": [
                functional.group_norm(x, 3, weight, bias),
                functional.group_norm(x[:, :, 0, 0], 2),
                aten.native_group_norm(x.contiguous(), weight, None, 2, 18, 35, 6, 1e-5),
            ],
            "instance": [
                functional.instance_norm(x, weight=weight, bias=bias),
                functional.instance_norm(x, mean, variance, use_input_stats=False),
            ],
            "batch": [
                functional.batch_norm(x, mean, variance, weight, bias),
                functional.batch_norm(x[:, :, 0, 0], mean, variance),
                functional.batch_norm(x.flatten(2), None, None, weight, training=True),
                aten._native_batch_norm_legit_no_training(
                    x, weight, bias, mean, variance, 0.1, 1e-3
                ),
                aten.native_batch_norm(x, weight, bias, None, None, True, 0.1, 1e-5),
            ],
        }

    assert_matches(function, *example(2, 18, 5, 7))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_16_bit_inputs_with_float32_parameters(dtype):
    def function(x, parameters):
        x = x.to(dtype)
        weight, bias, mean, variance = parameters
        return [
            functional.layer_norm(x.mT, [18], weight, bias),
            functional.rms_norm(x, [35]),
            functional.group_norm(x, 3, weight, bias),
            functional.batch_norm(x, mean, variance, weight, bias),
        ]

    assert_matches(function, *example(2, 18, 35))


def test_training_updates_the_running_statistics():
    def function(x, parameters):
        mean, variance, instance_mean, instance_variance = (row.clone() for row in parameters)
        return [
            functional.batch_norm(x, mean, variance, training=True, momentum=0.3),
            functional.instance_norm(x, instance_mean, instance_variance, momentum=0.3),
            [mean, variance, instance_mean, instance_variance],
        ]

    assert_matches(function, *example(3, 4, 5, 6))


def test_an_empty_batch():
    def function(x, parameters):
        return [
            functional.layer_norm(x, [5]),
            functional.group_norm(x, 2),
            functional.batch_norm(x, parameters[0], parameters[1]),
        ]

    assert_matches(function, *example(0, 4, 5))
