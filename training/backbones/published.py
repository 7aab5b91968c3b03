"""The paper's published checkpoint, a Lightning pickle, as a model folder."""

import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from consensus.errors import DebrislabError
from imagery.progress import Progress, silent
from training.backbones.clipseg import AUTHORS_CODE, PAPER_BLOCKS, ClipSeg
from training.backbones.weights import (
    PUBLISHED_FILE,
    PUBLISHED_REPO,
    describe_weights,
    fetch_published,
    fetch_weights,
)
from training.compute import CPU, Compute
from training.model_card import ModelCard
from training.model_folder import check_out, write_model
from training.quiet import quiet_libraries
from training.settings import TrainingSettings

PIXEL_MEAN = (0.57784108, 0.5724125, 0.5619426)
PIXEL_STD = (0.24724819, 0.24302182, 0.23344601)
TILE_METERS = 50
REMEDY = f"Give {PUBLISHED_FILE} as it is published in {PUBLISHED_REPO} on the Hugging Face hub."

DECODER_NAME = re.compile(r"model\.((?:film_mul|film_add|reduces|blocks|trans_conv)\..+)")
RENAMES = {
    r"^blocks\.": "layers.",
    r"^trans_conv\.": "transposed_convolution.",
    r"\.linear(\d)\.": r".mlp.fc\1.",
    r"\.norm(\d)\.": r".layer_norm\1.",
}


def import_published(
    source: Path | None, out: Path, backbone: str = "clipseg", progress: Progress = silent
) -> ModelCard:
    """From the file `source`, or from the hub. Only its decoder is taken; the encoder is `backbone`'s."""
    check_out(out)
    theirs = _decoder_tensors(source) if source else None
    weights = fetch_weights(backbone, progress=progress)
    base = describe_weights(backbone, weights, out)
    if base.kind != "clipseg":
        raise DebrislabError(f"The published model is a CLIPSeg, and can't run on the backbone '{backbone}'.")
    theirs = theirs or _decoder_tensors(fetch_published(progress))
    progress("Importing the published model", 0, 0)
    stated = {"backbone": backbone, "blocks": PAPER_BLOCKS, "pixel_mean": PIXEL_MEAN, "pixel_std": PIXEL_STD}
    clipseg = ClipSeg(
        weights, TrainingSettings.model_validate(stated | AUTHORS_CODE), Compute(CPU, "float32")
    )
    decoder = clipseg.new_decoder()
    try:
        decoder.decoder.load_state_dict(theirs)
    except RuntimeError as error:
        raise DebrislabError(
            f"The decoder in {source or PUBLISHED_FILE} doesn't fit the backbone '{backbone}'. {REMEDY}"
        ) from error
    card = ModelCard(
        settings=clipseg.settings,
        base_weights=base,
        tile_meters=TILE_METERS,
        imported=True,
        notes=("Imported from a published checkpoint, and not trained or scored on your labels.",),
    )
    write_model(out, card, clipseg, decoder)
    return card


class _Inert:
    """Stands in for every class and function that a pickle names, so that none of them runs."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


def _plain_dict(*arguments: Any) -> dict[Any, Any]:
    """For a defaultdict, as torch's reader fills no stand-in with items."""
    return {}


def _decoder_tensors(path: Path) -> dict[str, Tensor]:
    """Under the names that transformers gives them."""
    tensors: dict[str, Tensor] = {}
    for their_name, tensor in _state_dict(path).items():
        if not (match := DECODER_NAME.fullmatch(str(their_name))) or not isinstance(tensor, Tensor):
            continue
        if not tensor.isfinite().all():
            raise DebrislabError(f"{path} is damaged: {their_name} is not all numbers. {REMEDY}")
        name = match[1]
        for pattern, replacement in RENAMES.items():
            name = re.sub(pattern, replacement, name)
        if ".in_proj_" in name and tensor.ndim:
            for role, third in zip("qkv", tensor.tensor_split(3), strict=True):
                tensors[name.replace(".in_proj_", f".{role}_proj.")] = third
        else:
            tensors[name] = tensor
    if not tensors:
        raise DebrislabError(f"{path} holds no CLIPSeg decoder. {REMEDY}")
    return tensors


def _state_dict(path: Path) -> dict[Any, Any]:
    if not path.is_file():
        fault = f"{path} is a folder, not a checkpoint" if path.is_dir() else f"There is no file {path}"
        raise DebrislabError(f"{fault}. {REMEDY}")
    try:
        stand_ins: list[Any] = [
            (_plain_dict if name == "collections.defaultdict" else _Inert, name)
            for name in torch.serialization.get_unsafe_globals_in_checkpoint(path)
        ]
        with torch.serialization.safe_globals(stand_ins), quiet_libraries():
            return dict(torch.load(path, map_location="cpu", weights_only=True)["state_dict"])
    except Exception as error:  # A file that is no checkpoint can fail in any way.
        raise DebrislabError(
            f"{path} can't be read: it is no Lightning checkpoint, is cut short, or would have to run code. "
            f"{REMEDY}"
        ) from error
