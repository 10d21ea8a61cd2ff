"""The operators of torchvision agree with its own kernels."""

import pytest
import torch

from samebits.torch import RefusedOperator, enable

torchvision = pytest.importorskip("torchvision")
v2 = pytest.importorskip("torchvision.transforms.v2")


def drawn_boxes(count):
    """Some are smaller than a pixel, and some leave a picture of 20 x 24."""
    corners, sides = torch.rand(2, count, 2, generator=torch.Generator().manual_seed(count))
    corners = corners * 36 - 8
    return torch.cat([corners, corners + sides * 18], 1)


@pytest.mark.parametrize("count", [0, 1, 64, 500])
@pytest.mark.parametrize("threshold", [0.0, 0.3, 1.0])
def test_nms(count, threshold):
    boxes = drawn_boxes(count).round()
    scores = torch.arange(count) * 7 % 11 / 11
    usual = torchvision.ops.nms(boxes, scores, threshold)
    with enable():
        assert torch.equal(torchvision.ops.nms(boxes, scores, threshold), usual)


@pytest.mark.parametrize("count", [0, 40])
@pytest.mark.parametrize("samples", [-1, 2])
@pytest.mark.parametrize("aligned", [False, True])
def test_roi_align(count, samples, aligned):
    x = torch.randn(2, 3, 20, 24, generator=torch.Generator().manual_seed(1))
    boxes = drawn_boxes(count).tensor_split(2)

    def pooled():
        y = torchvision.ops.roi_align(
            x.requires_grad_(), list(boxes), (3, 2), 0.9, samples, aligned
        )
        return y, torch.autograd.grad(y.sin().sum(), x)

    usual = pooled()
    with enable(), torch.autocast("cpu"):
        torch.testing.assert_close(pooled(), usual)


def test_only_lossless_pictures_are_decoded(tmp_path):
    picture = torch.arange(3 * 8 * 9, dtype=torch.uint8).view(3, 8, 9)
    torchvision.io.write_png(picture, tmp_path / "a.png")
    torchvision.io.write_jpeg(picture, tmp_path / "a.jpg")
    usual = torchvision.io.decode_image(tmp_path / "a.jpg")
    with enable():
        assert torch.equal(torchvision.io.decode_image(tmp_path / "a.png"), picture)
        with pytest.raises(RefusedOperator, match="image::decode_image"):
            torchvision.io.decode_image(tmp_path / "a.jpg")
    with enable(allow=["image::decode_image"]):
        assert torch.equal(torchvision.io.decode_image(tmp_path / "a.jpg"), usual)


def test_resized_bytes_do_not_depend_on_the_instruction_set(monkeypatch, enabled):
    picture = (torch.arange(3 * 30 * 40) * 37 % 251).byte().view(1, 3, 30, 40)
    fixed_point = torch.nn.functional.interpolate(picture, (9, 11), mode="bilinear", antialias=True)
    for capability in ("DEFAULT", "AVX2"):
        monkeypatch.setattr(torch._C, "_get_cpu_capability", lambda answer=capability: answer)
        assert torch.equal(v2.Resize((9, 11))(picture), fixed_point)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("size", [(5, 70), (150, 33)])
def test_resized_bytes_are_those_of_pytorch_also_under_autocast(mode, size):
    picture = (torch.arange(2 * 90 * 100) ** 2 % 256).byte().view(1, 2, 90, 100)
    usual = torch.nn.functional.interpolate(picture, size, mode=mode, antialias=True)
    with enable(), torch.autocast("cpu"):
        ours = torch.nn.functional.interpolate(picture, size, mode=mode, antialias=True)
    assert torch.equal(ours, usual)
