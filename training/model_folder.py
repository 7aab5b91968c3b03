"""Writing a model folder, and reading its decoder back."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save

from consensus.errors import DebrislabError
from imagery.files.atomic import require_unused, scratch_folder, whole_folder, write_whole
from training.backbones.interface import Decoder
from training.model_card import DECODER_FILE, ModelCard, write_card


def check_out(out: Path) -> None:
    """Before long work, whose result could otherwise not be saved."""
    try:
        require_unused(out)
        nearest = next(parent for parent in out.resolve().parents if parent.exists())
        with scratch_folder(nearest / "model"):
            pass
    except OSError as error:
        raise DebrislabError(f"{out} can't be written ({error.strerror}). Choose another folder.") from error


def write_model(out: Path, card: ModelCard, decoder: Decoder) -> None:
    state = {name: tensor.cpu().contiguous() for name, tensor in decoder.state_dict().items()}
    with whole_folder(out) as folder:
        write_whole(folder / DECODER_FILE, save(state))
        write_card(card, folder)


def load_decoder(decoder: Decoder, model_folder: Path) -> Decoder:
    path = model_folder / DECODER_FILE
    try:
        decoder.load_state_dict(load(path.read_bytes()))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise DebrislabError(
            f"{path} is missing, damaged or from another model. Copy the model again, or retrain."
        ) from error
    return decoder
