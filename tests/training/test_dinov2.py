"""The convolutional decoder, at DINOv2's real patch size."""

import pytest
import torch
from torch.nn import functional

from training.backbones.dinov2 import UPSCALE, ConvolutionalDecoder

PATCH, PATCHES = 14, 4
SIDE = PATCH * PATCHES


def dice(answer, truth):
    return float(2 * (answer & truth).sum() / (answer.sum() + truth.sum()))


def test_it_outlines_scattered_pieces_more_finely_than_a_mask_of_its_cells_could():
    torch.manual_seed(0)
    masks = functional.max_pool2d((torch.rand(1, 1, SIDE, SIDE) < 0.005).float(), 5, 1, 2)
    of_cells = functional.interpolate(masks, PATCHES * UPSCALE, mode="nearest-exact")
    coarse = functional.interpolate(of_cells, SIDE, mode="bilinear") > 0.5
    patches = functional.pixel_unshuffle(masks, PATCH).flatten(2).mT
    features = functional.pad(patches, (0, 0, 1, 0))[:, None]  # One block, with a class token.

    decoder = ConvolutionalDecoder(1, PATCH**2, PATCHES, SIDE, dropout=0)
    optimizer = torch.optim.Adam(decoder.parameters(), 0.01)
    for _ in range(60):
        optimizer.zero_grad()
        decoder.loss(features, masks[0].byte()).backward()
        optimizer.step()
    answer = functional.interpolate(decoder(features), SIDE, mode="bilinear").argmax(1) > 0
    assert dice(coarse, masks > 0) < 0.85 and dice(answer, masks > 0) > 0.9


@torch.no_grad()
def test_a_decoder_saved_without_detail_gets_none_and_one_with_a_part_of_it_is_refused():
    decoder = ConvolutionalDecoder(2, 4, PATCHES, SIDE, dropout=0)
    state = decoder.state_dict()
    decoder.load_state_dict({name: state[name] for name in state if not name.startswith("detail.")})
    assert not decoder.detail(torch.randn(9, 4)).any()
    with pytest.raises(RuntimeError, match=r"detail\.0\.bias"):
        decoder.load_state_dict({name: state[name] for name in state if name != "detail.0.bias"})
