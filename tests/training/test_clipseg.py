"""Our CLIPSeg against transformers' own, and our recipe against the paper's."""

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from transformers import CLIPSegForImageSegmentation, CLIPTokenizer

from consensus.errors import DebrislabError
from consensus.prompts import visual_prompt
from imagery.dataset import read_dataset
from imagery.images import Picture
from imagery.progress import silent
from tests.training.scenes import easy_picture, easy_tiles, write_tiles
from training.backbones.clipseg import ClipSeg
from training.backbones.weights import fetch_weights
from training.data.encoding import CachedEncoder, Source
from training.data.samples import summarise
from training.data.visual_prompts import embed_visual_prompts
from training.fitting.train import train_model
from training.model_card import DECODER_FILE
from training.scoring.evaluate import evaluate_model
from training.scoring.predict import Predictor
from training.settings import TrainingSettings

pytestmark = pytest.mark.usefixtures("without_bfloat16")


def transformers_logits(weights, settings, images, decoder_state=None):
    """Three full passes a tile, as the paper's code does it."""
    model = CLIPSegForImageSegmentation.from_pretrained(weights, extract_layers=list(settings.blocks)).eval()
    if decoder_state:
        model.decoder.load_state_dict(decoder_state)
    tokenizer = CLIPTokenizer.from_pretrained(weights)
    texts = [tokenizer([text] * len(images), return_tensors="pt") for text in settings.text_prompts]
    with torch.no_grad():
        return torch.stack([model(pixel_values=images, **text).logits for text in texts], 1)


def assert_same_logits_as_transformers(weights):
    backbone = ClipSeg(weights, TrainingSettings())
    images = CachedEncoder(backbone, "", None).normalised(easy_picture(seed).pixels for seed in range(3))
    with torch.no_grad():
        ours = backbone.new_decoder().eval()(backbone.encode(images))
    assert ours.shape == (3, 3, 256, 256)
    assert not torch.allclose(ours[:, 1], ours[:, 2], atol=1e-3)
    torch.testing.assert_close(
        ours, transformers_logits(weights, backbone.settings, images), atol=1e-4, rtol=1e-4
    )


def test_logits_equal_transformers_own(hub_shaped):
    assert_same_logits_as_transformers(hub_shaped)


def test_the_published_checkpoint(easy_dataset, tmp_path):
    try:
        weights = fetch_weights("clipseg")
    except DebrislabError as refusal:
        pytest.skip(str(refusal))
    assert_same_logits_as_transformers(weights)
    train_model(easy_dataset, tmp_path / "model", TrainingSettings(steps=40, batch_size=8))
    assert evaluate_model(tmp_path / "model", easy_dataset)["dice_debris"] > 0.5


def test_defaults_are_the_papers(hub_shaped):
    settings = ClipSeg(hub_shaped, TrainingSettings()).settings
    assert (settings.blocks, settings.input_size, settings.batch_size, settings.views) == (
        (3, 7, 9),
        256,
        64,
        1,
    )


def test_adamw_falls_from_1e3_to_1e4_by_cosine(easy_dataset, quick, tmp_path, monkeypatch):
    rates, step = [], torch.optim.AdamW.step

    def recorded(optimizer, closure):
        rates.append(optimizer.param_groups[0]["lr"])
        return step(optimizer, closure)

    monkeypatch.setattr(torch.optim.AdamW, "step", recorded)
    train_model(easy_dataset, tmp_path / "model", quick(steps=5, batch_size=8, patience=0))
    assert rates == pytest.approx([1e-3, 8.682e-4, 5.5e-4, 2.318e-4, 1e-4], rel=1e-3)


def test_the_paper_preset_is_its_whole_schedule(hub_shaped):
    settings = ClipSeg(hub_shaped, TrainingSettings(preset="paper")).settings
    assert (settings.epochs, settings.batch_size, settings.patience) == (2000, 64, 0)
    assert ClipSeg(hub_shaped, TrainingSettings(preset="paper", steps=7)).settings.epochs is None


def test_the_paper_preset_follows_the_authors_code(easy_dataset, quick, tmp_path):
    settings = train_model(easy_dataset, tmp_path / "model", quick(preset="paper")).settings
    assert (settings.learning_rate, settings.final_learning_rate, settings.resize) == (1e-3, 1e-3, "bilinear")
    shares = np.array([pixels for split, pixels, _ in easy_tiles() if split == "train"]).reshape(-1, 3) / 255
    np.testing.assert_allclose(
        [settings.pixel_mean, settings.pixel_std], [shares.mean(0), shares.std(0)], atol=1e-5
    )
    assert train_model(
        easy_dataset, tmp_path / "own", quick(preset="paper", pixel_std=(1, 1, 1))
    ).settings.pixel_std == (1, 1, 1)

    predictor = Predictor(tmp_path / "model")
    decoder, features = predictor.decoder, predictor.encoder.features([Source.of(easy_picture(0))])
    assert torch.equal(decoder(features), decoder(features))
    decoder.decoder.layers[0].self_attn.dropout = 0  # Beyond the one that transformers has.
    assert not torch.equal(decoder.train()(features), decoder(features))
    decoder.texts = torch.ones(3, 1)
    decoder.set_visual_prompts([torch.zeros(1, 1)] * 3)
    assert 0.45 < max(decoder.draw_condition(1) for _ in range(500)) <= 0.5


def test_training_changes_the_decoder_only(tiny_weights, easy_dataset, quick, tmp_path, monkeypatch):
    used = []
    new_decoder = ClipSeg.new_decoder
    monkeypatch.setattr(ClipSeg, "new_decoder", lambda self: used.append(self) or new_decoder(self))
    train_model(easy_dataset, tmp_path / "model", quick())

    base = CLIPSegForImageSegmentation.from_pretrained(tiny_weights["clipseg"])
    torch.testing.assert_close(used[0].model.clip.state_dict(), base.clip.state_dict(), atol=0, rtol=0)
    saved = load_file(tmp_path / "model" / DECODER_FILE)
    before = {f"decoder.{name}": tensor for name, tensor in base.decoder.state_dict().items()}
    assert set(saved) == {*before, "texts"}
    assert not any(torch.equal(saved[name], tensor) for name, tensor in before.items())


def test_a_trained_model_answers_as_transformers_does_with_its_decoder(trained_models, tiny_weights):
    predictor = Predictor(trained_models["clipseg"])
    picture = easy_picture(99, (64, 64))
    saved = load_file(trained_models["clipseg"] / DECODER_FILE)
    state = {name.removeprefix("decoder."): tensor for name, tensor in saved.items() if name != "texts"}
    standard = (picture.pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    images = torch.tensor(standard).float().permute(2, 0, 1)[None]
    theirs = transformers_logits(tiny_weights["clipseg"], predictor.card.settings, images, state)[0]
    np.testing.assert_allclose(next(predictor.probabilities([picture])), theirs.softmax(0), atol=2e-3)


def test_a_condition_mixes_the_text_with_a_prompt_of_its_level(tiny_weights):
    decoder = ClipSeg(tiny_weights["clipseg"], TrainingSettings()).new_decoder()
    decoder.texts = torch.tensor([[1.0, 0, 0], [1, 0, 0], [7, 8, 9]])
    decoder.set_visual_prompts([torch.full((1, 3), -5.0), torch.eye(3)[1:], torch.empty(0)])
    torch.manual_seed(0)
    mixes = torch.stack([decoder.draw_condition(1) for _ in range(1000)])
    torch.testing.assert_close(mixes.sum(1), torch.ones(1000))
    assert mixes[:, 0].quantile(torch.tensor([0, 0.25, 0.75, 1])).tolist() == pytest.approx(
        [0, 0.25, 0.75, 1], abs=0.05
    )
    assert ((mixes[:, 1] > 0) != (mixes[:, 2] > 0)).all()
    assert (mixes[:, 1] > 0).float().mean() == pytest.approx(0.5, abs=0.05)
    assert decoder.draw_condition(2).tolist() == [7, 8, 9]


def test_the_loss_is_binary_cross_entropy_on_a_random_level(tiny_weights):
    backbone = ClipSeg(tiny_weights["clipseg"], TrainingSettings())
    decoder = backbone.new_decoder().requires_grad_(False)
    features = CachedEncoder(backbone, "", None).features([Source.of(easy_picture(0))])
    mask = (torch.arange(64 * 64).reshape(1, 64, 64) % 7).clamp(max=2).byte()
    by_level = [
        float(torch.nn.BCEWithLogitsLoss()(decoder(features)[:, level], (mask == level).float()))
        for level in range(3)
    ]
    torch.manual_seed(0)
    losses = {float(decoder.loss(features, mask)) for _ in range(20)}
    assert sorted(losses) == pytest.approx(sorted(by_level))


def test_prompts_are_negatives_the_datasets_own_or_built(hub_shaped, tmp_path):
    tiles = easy_tiles(train=2)
    (_, pixels, mask), (_, negative, _) = tiles
    folder = write_tiles(tmp_path / "dataset", tiles)
    own = easy_picture(50).pixels
    (folder / "prompts/high").mkdir(parents=True)
    Image.fromarray(own).save(folder / "prompts/high/t0.png")
    backbone = ClipSeg(hub_shaped, TrainingSettings(prompt_brightness=0.6))
    encoder = CachedEncoder(backbone, "", None)

    embedded = embed_visual_prompts(summarise(read_dataset(folder).tiles, silent), encoder, silent)

    expected = [negative, visual_prompt(pixels, mask, 1, brightness=0.6), own]
    sources = [Source.of(Picture(image, np.ones(mask.shape, bool))) for image in expected]
    torch.testing.assert_close(torch.cat(embedded), encoder.prompt_embeddings(sources, are_tiles=False))
    theirs = CLIPSegForImageSegmentation.from_pretrained(hub_shaped).get_conditional_embeddings(
        3, conditional_pixel_values=encoder.normalised(expected)
    )
    torch.testing.assert_close(torch.cat(embedded), theirs, atol=5e-3, rtol=1e-3)
