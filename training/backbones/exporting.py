"""A CLIPSeg model as a folder that transformers loads without debrislab."""

import json
from pathlib import Path

from PIL import Image
from transformers import CLIPSegProcessor, CLIPTokenizer, ViTImageProcessorPil

from consensus.errors import DebrislabError
from imagery.files.atomic import whole_folder
from imagery.progress import Progress, silent
from training.backbones.clipseg import PromptedDecoder
from training.backbones.weights import fetch_base_weights
from training.compute import CPU, Compute
from training.model_card import read_card
from training.model_folder import check_out, read_model
from training.quiet import quiet_libraries

PROMPTS_FILE = "prompts.json"


def export_model(model_folder: Path, out: Path, progress: Progress = silent) -> None:
    """With the processor that prepares its input, and its three texts in class order."""
    card = read_card(model_folder)
    if card.backbone != "clipseg":
        raise DebrislabError(
            f"{model_folder} is a {card.backbone} model, whose decoder transformers has no class for. "
            "Only clipseg models export; to share this one, copy its folder."
        )
    check_out(out)
    fetch_base_weights(card.base_weights, progress)
    clipseg, decoder = read_model(model_folder, Compute(CPU, "float32"))
    assert isinstance(decoder, PromptedDecoder)
    settings = clipseg.settings
    clipseg.model.decoder = decoder.decoder
    clipseg.model.config.extract_layers = list(clipseg.blocks)
    with whole_folder(out) as folder, quiet_libraries():
        clipseg.model.save_pretrained(folder)
        images = ViTImageProcessorPil(
            size={"height": clipseg.input_size, "width": clipseg.input_size},
            resample=Image.Resampling.BILINEAR if settings.resize == "bilinear" else Image.Resampling.BICUBIC,
            image_mean=settings.pixel_mean,
            image_std=settings.pixel_std,
        )
        tokenizer = CLIPTokenizer.from_pretrained(clipseg.weights, local_files_only=True)
        CLIPSegProcessor(images, tokenizer).save_pretrained(folder)
        (folder / PROMPTS_FILE).write_text(json.dumps(settings.text_prompts), encoding="utf-8")
