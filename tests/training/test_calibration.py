import numpy as np
import torch

from consensus.scores import confusion
from tests.training.scenes import easy_tile, write_tiles
from training.backbones.dinov2 import ConvolutionalDecoder
from training.fitting.calibration import choose_offset, counts_by_offset
from training.fitting.train import train_model
from training.settings import TrainingSettings

OFFSETS = (-2.0, -1.0, 0.0, 1.0, 2.0)


def chosen(*hits_and_false_alarms):
    """For 100 pixels of debris."""
    counts = [[[0, false, 0], [100 - hits, hits, 0], [0, 0, 0]] for hits, false in hits_and_false_alarms]
    return choose_offset(np.array(counts), OFFSETS)[0]


def test_counts_are_those_of_the_shifted_logits_ties_too():
    random = np.random.default_rng(0)
    logits = random.integers(-2, 3, (4, 3, 9, 9)).astype(np.float32)
    masks = random.choice(np.uint8([0, 1, 2, 255]), (4, 9, 9))
    counts = counts_by_offset(torch.from_numpy(logits), torch.from_numpy(masks), OFFSETS)
    for offset, own in zip(OFFSETS, counts, strict=True):
        answers = (logits + np.array([offset, 0, 0])[:, None, None]).argmax(1).astype(np.uint8)
        assert own.tolist() == confusion(masks, answers).tolist()


def test_the_offset_is_the_most_cautious_of_the_nearly_best():
    assert chosen((90, 300), (60, 20), (5, 0), (0, 0), (0, 0)) == -1
    assert chosen((95, 300), (90, 90), (80, 40), (73, 20), (40, 5)) == 1
    assert chosen((100, 9), (100, 0), (100, 0), (100, 0), (99, 0)) == 0
    assert chosen((0, 9), (0, 5), (0, 3), (0, 0), (0, 0)) == 0


def test_the_saved_model_has_vals_offset_and_few_positives_get_few_steps(tiny_weights, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "training.fitting.fine_tuning.choose_offset", lambda counts, offsets: (-99, counts[0])
    )
    tiles = [(split, *easy_tile(0, positive)) for split in ("train", "val") for positive in (True, False)]
    settings = TrainingSettings(backbone=str(tiny_weights["dinov2"]), batch_size=2, validations=1)
    card = train_model(write_tiles(tmp_path / "dataset", tiles), tmp_path / "model", settings)
    assert (card.val_scores.false_alarm_rate, card.settings.steps) == (1, 40)


@torch.no_grad()
def test_doubt_of_a_whole_tile_favours_its_background_once_positives_are_many():
    decoder, features = (
        ConvolutionalDecoder(2, 4, 3, mask_size=42, dropout=0).eval(),
        torch.randn(1, 2, 10, 4),
    )

    def gain_from_doubt(positive_tiles):
        decoder.suit(features, positive_tiles)
        decoder.judge_tile.weight.zero_()
        decoder.judge_tile.bias.fill_(0)
        undecided = decoder(features)
        decoder.judge_tile.bias.fill_(-np.log(3))
        return (decoder(features) - undecided).mean((0, 2, 3))

    torch.testing.assert_close(gain_from_doubt(500), torch.tensor([2.5 * np.log(2), 0, 0]).float())
    torch.testing.assert_close(gain_from_doubt(20), gain_from_doubt(200) / 10)
