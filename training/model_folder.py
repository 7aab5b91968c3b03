"""Writing a model folder, and reading its weights back."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from consensus.errors import DebrislabError
from imagery.files.atomic import require_unused, scratch_folder, whole_folder, write_whole
from imagery.files.hashes import file_hash
from training.backbones.interface import Backbone, Decoder, load_backbone
from training.backbones.weights import find_weights
from training.compute import Compute
from training.model_card import BLOCKS_FILE, DECODER_FILE, ModelCard, read_card, write_card
from training.ridge.head import RidgeHead


def check_out(out: Path) -> None:
    """Before long work, whose result could otherwise not be saved."""
    try:
        require_unused(out)
        nearest = next(parent for parent in out.resolve().parents if parent.exists())
        with scratch_folder(nearest / "model"):
            pass
    except OSError as error:
        raise DebrislabError(f"{out} can't be written ({error.strerror}). Choose another folder.") from error


def write_model(out: Path, card: ModelCard, backbone: Backbone, decoder: Decoder) -> None:
    parts = {DECODER_FILE: decoder, BLOCKS_FILE: backbone.trained}
    with whole_folder(out) as folder:
        for file in card.weight_files:
            state = {name: tensor.cpu().contiguous() for name, tensor in parts[file].state_dict().items()}
            write_whole(folder / file, save(state))
        write_card(card, folder)


def read_model(model_folder: Path, compute: Compute) -> tuple[Backbone, Decoder]:
    card = read_card(model_folder)
    # What an older card leaves unsaid, no preset did then.
    settings = card.settings.model_copy(update={"preset": "quick"})
    backbone = load_backbone(card.backbone, find_weights(card.base_weights, model_folder), settings, compute)
    if backbone.trained:
        load_weights(backbone.trained, model_folder / BLOCKS_FILE)
        backbone.trained_hash = file_hash(model_folder / BLOCKS_FILE)
        backbone.round_to_precision(backbone.trained)
    return backbone, read_decoder(model_folder, backbone)


def read_decoder(model_folder: Path, backbone: Backbone) -> Decoder:
    decoder = RidgeHead(backbone) if read_card(model_folder).head == "ridge" else backbone.new_decoder()
    load_weights(decoder, model_folder / DECODER_FILE)
    return decoder


def load_weights(module: nn.Module, path: Path) -> None:
    try:
        module.load_state_dict(load(path.read_bytes()))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise DebrislabError(
            f"{path} is missing, damaged or from another model. Copy the model again, or retrain."
        ) from error
