"""Import is tested on a file built to the published layout; export against plain transformers."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import CLIPSegForImageSegmentation, CLIPSegProcessor

from consensus.errors import DebrislabError
from tests.mock_hub import serving_hub
from tests.tiny_models import save_published_checkpoint
from tests.training.scenes import easy_picture
from training.backbones import published
from training.backbones.exporting import export_model
from training.backbones.published import import_published
from training.backbones.weights import PUBLISHED_FILE, PUBLISHED_REPO, published_present
from training.data.encoding import Source
from training.fitting.train import train_model
from training.model_card import DECODER_FILE, read_card
from training.scoring.predict import Predictor
from training.settings import TrainingSettings


@pytest.fixture
def checkpoint(tmp_path):
    save_published_checkpoint(tmp_path / "theirs.ckpt")
    return tmp_path / "theirs.ckpt"


@pytest.fixture
def imported(checkpoint, hub_shaped, tmp_path):
    import_published(checkpoint, tmp_path / "imported", str(hub_shaped))
    return tmp_path / "imported"


class Calls:
    """Whatever unpickles this calls `function`."""

    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@torch.no_grad()
def test_an_imported_model_answers_as_torchs_own_layers_do(hub_shaped, tmp_path):
    head = save_published_checkpoint(tmp_path / "theirs.ckpt")
    card = import_published(tmp_path / "theirs.ckpt", tmp_path / "model", str(hub_shaped))
    assert read_card(tmp_path / "model") == card
    assert (card.imported, card.val_dice, card.tile_meters, card.settings.blocks) == (
        True,
        None,
        50,
        (3, 7, 9),
    )
    assert (card.settings.input_size, card.settings.pixel_mean[0]) == (256, 0.57784108)

    predictor = Predictor(tmp_path / "model")
    features = predictor.encoder.features([Source.of(easy_picture(0))])
    text, tokens = predictor.decoder.texts[1], 0
    for depth, (reduce, block) in enumerate(zip(head.reduces, head.blocks, strict=True)):
        tokens = tokens + reduce(features[0, 2 - depth])
        tokens = block(tokens if depth else head.film_mul(text) * tokens + head.film_add(text))
    theirs = head.trans_conv(tokens[1:].T.reshape(1, -1, 16, 16))
    torch.testing.assert_close(predictor.decoder(features)[0, 1], theirs[0, 0])


def test_an_imported_model_resizes_as_the_authors_do_and_an_older_one_as_it_did(imported):
    stripes = np.zeros((768, 768, 3), np.uint8)
    stripes[1::3] = 255

    def brightness():
        shares = Predictor(imported).encoder.normalised([stripes])[0, 0] * published.PIXEL_STD[0]
        return float(shares.mean()) + published.PIXEL_MEAN[0]

    assert brightness() == pytest.approx(1)  # Without antialiasing, only every third row is seen.
    card = json.loads((imported / "model.json").read_bytes())
    del card["settings"]["resize"]
    card["settings"]["preset"], card["format_version"] = "paper", 1
    (imported / "model.json").write_text(json.dumps(card))
    assert brightness() == pytest.approx(1 / 3, abs=0.01)


def test_no_code_in_the_file_runs(hub_shaped, tmp_path):
    trace = tmp_path / "ran"
    save_published_checkpoint(tmp_path / "a.ckpt", callback=Calls(shutil.copyfile, __file__, str(trace)))
    assert import_published(tmp_path / "a.ckpt", tmp_path / "a", str(hub_shaped)).imported
    save_published_checkpoint(tmp_path / "b.ckpt", callback=Calls(os.mkdir, str(trace)))
    with pytest.raises(DebrislabError, match="would have to run code"):
        import_published(tmp_path / "b.ckpt", tmp_path / "b", str(hub_shaped))
    assert not trace.exists()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (Path.unlink, "There is no file"),
        (lambda path: (path.unlink(), path.mkdir()), "is a folder"),
        (lambda path: path.write_text("<html>Sign in</html>"), "no Lightning checkpoint"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "cut short"),
        (lambda path: torch.save({"state_dict": {"fc.weight": torch.ones(1)}}, path), "no CLIPSeg decoder"),
        (
            lambda path: torch.save({"state_dict": {"model.film_mul.bias": torch.ones(32)}}, path),
            "doesn't fit",
        ),
        (
            lambda path: torch.save({"state_dict": {"model.film_mul.bias": torch.ones(1) / 0}}, path),
            "damaged",
        ),
    ],
)
def test_a_wrong_file_is_explained(spoil, message, checkpoint, hub_shaped, tmp_path):
    spoil(checkpoint)
    with pytest.raises(DebrislabError, match=message):
        import_published(checkpoint, tmp_path / "model", str(hub_shaped))
    assert not (tmp_path / "model").exists()


def test_without_a_file_the_hub_is_asked(checkpoint, hub_shaped, tmp_path):
    with serving_hub(tmp_path / "home") as hub:
        with pytest.raises(DebrislabError, match=r"403 Forbidden.*import a copy"):
            import_published(None, tmp_path / "model", str(hub_shaped))
        hub.repos[PUBLISHED_REPO] = checkpoint.rename(tmp_path / PUBLISHED_FILE).parent
        assert import_published(None, tmp_path / "model", str(hub_shaped)).imported
        assert published_present(str(hub_shaped))


def test_training_goes_on_from_an_imported_decoder_with_its_settings(imported, easy_dataset, tmp_path):
    settings = TrainingSettings(backbone="dinov2", input_size=252, steps=1, batch_size=2)
    card = train_model(easy_dataset, tmp_path / "model", settings, start_from=imported)
    assert (card.backbone, card.imported, card.started_from) == ("clipseg", False, "imported")
    assert (card.settings.pixel_mean, card.settings.steps) == (published.PIXEL_MEAN, 1)
    assert (card.settings.resize, card.settings.most_text_weight, card.settings.dropout) == (
        "bilinear",
        0.5,
        0.1,
    )
    before, after = (load_file(folder / DECODER_FILE) for folder in (imported, tmp_path / "model"))
    # Adam's first step moves no weight by more than the learning rate.
    assert 0 < max((after[name] - before[name]).abs().max() for name in before) < 1.1e-3


@pytest.mark.parametrize("origin", ["trained", "imported"])
def test_plain_transformers_answers_as_we_do_from_an_export(
    origin, imported, trained_models, tmp_path, without_bfloat16
):
    model, out = imported if origin == "imported" else trained_models["clipseg"], tmp_path / "exported"
    export_model(model, out)
    predictor, picture = Predictor(model), easy_picture(7, (40, 50))

    texts = json.loads((out / "prompts.json").read_text())
    inputs = CLIPSegProcessor.from_pretrained(out)(
        text=texts, images=[picture.pixels] * 3, padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        theirs = CLIPSegForImageSegmentation.from_pretrained(out)(**inputs).logits
        ours = predictor.decoder(
            predictor.encoder.backbone.encode(predictor.encoder.normalised([picture.pixels]))
        )
    # The processor rounds what it has resized to whole grey levels, which the authors' way does not.
    np.testing.assert_allclose(theirs, ours[0], atol=1e-2 if origin == "imported" else 1e-3)


def test_only_clipseg_exports_or_takes_the_published_decoder(
    trained_models, tiny_weights, checkpoint, tmp_path
):
    with pytest.raises(DebrislabError, match="Only clipseg models export"):
        export_model(trained_models["dinov2"], tmp_path / "out")
    with pytest.raises(DebrislabError, match="is a CLIPSeg"):
        import_published(checkpoint, tmp_path / "out", str(tiny_weights["dinov2"]))
