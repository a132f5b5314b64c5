"""Whole models against PyTorch: the eight reference models, and two with real weights."""

import json

import numpy as np
import pytest
import torch
from exported import PT2, Exported, default_cache, memory_limit
from harness import assert_matches, assert_results, backends, expect_success, export, run
from PIL import Image

pytestmark = pytest.mark.slow

# Spelled out, since importing bench/models.py would add seconds to every run of the fast tests.
EIGHT = [
    "mobilenet_v3_small",
    "mobilenet_v2",
    "efficientnet_b0",
    "resnet18",
    "resnet50",
    "vit_b_16",
    "minilm",
    "gpt2",
]
IMAGENET_CATS = range(281, 286)


@pytest.fixture(params=EIGHT)
def reference(request):
    model = Exported(default_cache() / request.param)
    model.create([PT2])
    return model


def test_every_reference_model_is_listed():
    import models

    assert list(models.MODELS) == EIGHT


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_reference_model_matches(reference, device):
    if device != "cpu" and not backends()[device]["built"]:
        pytest.skip(f"this build has no {device} back end")
    inputs = [torch.from_numpy(np.load(path)) for path in reference.input_files]
    expected = torch.from_numpy(np.load(reference.folder / "expected.npy"))
    assert expected.std() > 1e-2, "a collapsed result would show nothing"
    path = reference.folder / PT2
    assert_results(path, inputs, expected, device=device, whole_model=True)
    if device != "cpu":
        report = json.loads(expect_success("inspect", path, "--device", device, "--json"))
        assert report["cpu_steps"] == []


def test_reference_model_keeps_within_its_memory(reference):
    path = reference.folder / PT2
    weights = json.loads(expect_success("inspect", path, "--json"))["weight_bytes"]
    figures = json.loads(expect_success("bench", path, "--threads=2", "--seconds=0.2", "--json"))
    assert figures["peak_rss_mb"] * 2**20 <= memory_limit(weights)


def test_pretrained_resnet_sees_a_cat(tmp_path):
    import skimage.data
    import timm
    from torchvision.models import ResNet18_Weights

    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    photograph = tmp_path / "cat.jpg"
    Image.fromarray(skimage.data.chelsea()).save(photograph, quality=95)
    pixels = ResNet18_Weights.IMAGENET1K_V1.transforms()(Image.open(photograph))[None]
    with torch.no_grad():
        expected = model(pixels)
    path = export(model, tmp_path / "resnet18.pt2", pixels)

    assert_results(path, [pixels], expected, whole_model=True)
    assert run(path, pixels)[0].argmax().item() in IMAGENET_CATS

    index, percent = expect_success("run", path, "--image", photograph, "--top", 1).split()
    assert int(index) == expected.argmax()
    # The JPEG decoders differ in rounding, and Pillow rounds again after it resizes.
    assert float(percent.rstrip("%")) == pytest.approx(
        100 * expected.softmax(1).max().item(), abs=2
    )


def test_pretrained_minilm_embeds_padded_sentences():
    import models
    import transformers

    name = "sentence-transformers/all-MiniLM-L6-v2"
    sentences = [
        "A cat sleeps.",
        "The kitten is taking a long nap in the sun.",
        "Rates rose again.",
    ]
    tokens = transformers.AutoTokenizer.from_pretrained(name)(
        sentences, padding=True, return_tensors="pt"
    )
    assert not tokens["attention_mask"].all()
    encoder = models.Encoder(transformers.AutoModel.from_pretrained(name)).eval()
    assert_matches(encoder, tokens["input_ids"], tokens["attention_mask"], whole_model=True)
