"""A CLIPSeg model as a folder that transformers loads without debrislab."""

import json
from pathlib import Path

import torch
from PIL import Image
from safetensors.torch import save_file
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
from training.ridge.head import MOST_BLOCKS

PROMPTS_FILE = "prompts.json"
RIDGE_FILE = "ridge.safetensors"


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
    settings = clipseg.settings
    with whole_folder(out) as folder, quiet_libraries():
        if isinstance(decoder, PromptedDecoder):
            clipseg.model.decoder = decoder.decoder
            clipseg.model.config.extract_layers = list(clipseg.blocks)
            clipseg.model.save_pretrained(folder)
        else:  # No decoder goes with it, as the base weights' own would answer for the ridge unnoticed.
            clipseg.model.clip.save_pretrained(folder)
            blocks = torch.tensor(clipseg.blocks[-MOST_BLOCKS:])
            save_file(decoder.state_dict() | {"blocks": blocks}, folder / RIDGE_FILE)
        images = ViTImageProcessorPil(
            size={"height": clipseg.input_size, "width": clipseg.input_size},
            resample=Image.Resampling.BILINEAR if settings.resize == "bilinear" else Image.Resampling.BICUBIC,
            image_mean=settings.pixel_mean,
            image_std=settings.pixel_std,
        )
        tokenizer = CLIPTokenizer.from_pretrained(clipseg.weights, local_files_only=True)
        CLIPSegProcessor(images, tokenizer).save_pretrained(folder)
        (folder / PROMPTS_FILE).write_text(json.dumps(settings.text_prompts), encoding="utf-8")
