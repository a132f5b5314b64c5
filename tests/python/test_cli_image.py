"""`taper run --image` against Pillow and torchvision, and on bad pictures."""

import struct
import zlib

import numpy as np
import pytest
import torch
from harness import ROOT, expect_error, expect_success, export, input_flags, run, taper
from PIL import ExifTags, Image, ImageOps
from torchvision.transforms import functional

DEMO = ROOT / "examples/demo"
IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
UNNORMALIZED = ["--mean", "0", "--std", "1"]
LEVEL = 1 / 255


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Models that give back their input, by its channels, height and width."""
    folder = tmp_path_factory.mktemp("models")
    return {
        shape: export(torch.clone, folder / f"{index}.pt2", torch.zeros(1, *shape))
        for index, shape in enumerate([(3, 28, 28), (1, 28, 28), (3, 14, 35)])
    }


def noise(width, height, mode="RGB"):
    samples = torch.randint(256, (height, width, 4), dtype=torch.uint8)
    return Image.fromarray(samples.numpy()).convert(mode)


def input_for(model, picture, path, *flags, **saving):
    picture.save(path, **saving)
    return run(model, flags=["--image", path, *flags])[0][0]


def assert_near(actual, expected, tolerance=1e-4):
    torch.testing.assert_close(actual, expected, rtol=0, atol=tolerance)


def test_demo():
    flags = ["--image", DEMO / "picture.png", "--labels", DEMO / "labels.txt", "--top", 1]
    line = expect_success("run", DEMO / "fashion.pt2", *flags)
    assert line.endswith("Ankle boot\n") and float(line.split()[1].rstrip("%")) > 90


@pytest.mark.parametrize("size", [(90, 61), (61, 90), (37, 32), (10, 13), (1, 1)])
def test_default_is_the_imagenet_preset(models, tmp_path, size):
    picture = noise(*size)
    expected = functional.center_crop(functional.resize(functional.to_tensor(picture), 32), 28)
    actual = input_for(models[3, 28, 28], picture, tmp_path / "a.png")
    assert_near(actual, functional.normalize(expected, *IMAGENET))


def test_crop_stretch_and_normalization(models, tmp_path):
    picture, path = noise(70, 70), tmp_path / "a.png"
    pixels = functional.to_tensor(picture)
    actual = input_for(models[3, 14, 35], picture, path, "--crop", "1", *UNNORMALIZED)
    assert_near(actual, functional.center_crop(functional.resize(pixels, [35, 35]), [14, 35]))
    flags = ["--stretch", "--mean", "-1,0,0.5", "--std", "2"]
    expected = functional.normalize(functional.resize(pixels, [14, 35]), [-1, 0, 0.5], [2])
    assert_near(input_for(models[3, 14, 35], picture, path, *flags), expected)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_png_of_the_input_size_is_used_as_it_is(models, tmp_path, mode):
    picture, path = noise(28, 28, mode), tmp_path / "a.png"
    colours = picture.convert("RGBA").convert("RGB")
    actual = input_for(models[3, 28, 28], picture, path, *UNNORMALIZED)
    assert_near(actual, functional.to_tensor(colours))
    # The two libraries round the weights of the colours differently.
    grey = input_for(models[1, 28, 28], picture, path) * 0.226 + 0.449
    assert_near(grey, functional.to_tensor(colours.convert("L")), 2.1 * LEVEL)


def test_png_keeps_sixteen_bits(models, tmp_path):
    samples = torch.randint(2**16, (28, 28))
    picture = Image.fromarray(samples.numpy().astype(np.uint16))
    actual = input_for(models[3, 28, 28], picture, tmp_path / "a.png", *UNNORMALIZED)
    assert_near(actual, (samples / 65535).expand(3, 28, 28), 1e-6)


@pytest.mark.parametrize(
    ("mode", "progressive"), [("RGB", False), ("RGB", True), ("L", False), ("CMYK", False)]
)
def test_jpeg(models, tmp_path, mode, progressive):
    path = tmp_path / "named-wrongly.png"
    saving = {"format": "JPEG", "progressive": progressive, "subsampling": 0}
    actual = input_for(models[3, 28, 28], noise(28, 28, mode), path, *UNNORMALIZED, **saving)
    assert_near(actual, functional.to_tensor(Image.open(path).convert("RGB")), 3.1 * LEVEL)


@pytest.mark.parametrize("orientation", range(1, 10))
def test_jpeg_is_turned_upright(models, tmp_path, orientation):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif.update({ExifTags.Base.Make: "a camera", ExifTags.Base.Orientation: orientation})
    path, flags = tmp_path / "a.jpg", ["--stretch", *UNNORMALIZED]
    actual = input_for(models[1, 28, 28], noise(40, 30, "L"), path, *flags, exif=exif)
    upright = functional.to_tensor(ImageOps.exif_transpose(Image.open(path)))
    assert_near(actual, functional.resize(upright, [28, 28]), 1.1 * LEVEL)


@pytest.mark.parametrize("size", [(60000, 1), (1, 60000)])
def test_thin_strip_gives_its_middle(models, tmp_path, size):
    samples = np.zeros(60000, np.uint8)
    samples[29990:30010] = 255
    picture = Image.fromarray(samples.reshape(size[::-1]))
    actual = input_for(models[1, 28, 28], picture, tmp_path / "a.png", *UNNORMALIZED)
    assert_near(actual, torch.ones(1, 28, 28))


def test_picture_beside_other_inputs(tmp_path):
    inputs = (torch.full([1], 2.0), torch.zeros(1, 1, 28, 28, dtype=torch.float64))
    model = export(lambda gain, pixels: gain * pixels, tmp_path / "model.pt2", *inputs)
    actual = run(model, inputs[0], flags=["--image", DEMO / "picture.png", *UNNORMALIZED])[0][0]
    assert_near(actual, 2 * functional.to_tensor(Image.open(DEMO / "picture.png")).double())


def test_model_that_takes_no_picture(tmp_path):
    model = export(torch.clone, tmp_path / "model.pt2", torch.zeros(1, 4, 8, 8))
    assert "float32 [1, 4, 8, 8]" in expect_error("run", model, "--image", DEMO / "picture.png")


def test_bad_options(models, tmp_path):
    command = ["run", models[3, 28, 28], "--image", DEMO / "picture.png"]
    assert "3 channels, got 2" in expect_error(*command, "--mean", "0,1")
    assert "got 1" in expect_error(*command, *input_flags(tmp_path, torch.zeros(1)))
    for flags in (["--std=0"], ["--mean=nan"], ["--crop=0"], ["--crop=1", "--stretch"]):
        assert taper(*command, *flags).returncode == 2
    assert taper(*command[:2], "--stretch").returncode == 2


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_cut_picture(models, tmp_path, name):
    path = tmp_path / name
    noise(64, 64).save(path)
    whole = path.read_bytes()
    for length in (0, 3, 20, 200, len(whole) // 2):
        path.write_bytes(whole[:length])
        assert name in expect_error("run", models[3, 28, 28], "--image", path)


def test_missing_or_foreign_picture(models, tmp_path):
    command = ["run", models[3, 28, 28], "--image", tmp_path / "a.bmp"]
    assert "No such file" in expect_error(*command)
    noise(8, 8).save(tmp_path / "a.bmp")
    assert "expected a JPEG or PNG" in expect_error(*command)


@pytest.mark.parametrize("side", [15000, 2**31 - 1])
def test_huge_picture_is_refused_from_its_header(models, tmp_path, side):
    data = bytearray((DEMO / "picture.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    message = expect_error("run", models[3, 28, 28], "--image", tmp_path / "a.png")
    assert "100 megapixels" in message or "too large" in message
