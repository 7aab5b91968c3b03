"""Finding, fetching and identifying a backbone's pretrained weights, without loading them."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from consensus.errors import DebrislabError
from imagery.files.hashes import file_hash
from imagery.progress import Progress, silent
from training.backbones.hub import HubFailure, cached_file, download


@dataclass(frozen=True)
class BackboneKind:
    hub_repo: str
    implementation: str
    """The `Backbone` class, by name, so that this module loads no torch."""
    thorough_seconds: float
    """What a thorough run takes for each tile that it draws, on two cores without bfloat16."""
    needs_tokenizer: bool = False


# A kind's name is the `model_type` in its config.json.
BACKBONES = {
    "clipseg": BackboneKind("CIDAS/clipseg-rd64-refined", "training.backbones.clipseg:ClipSeg", 0.7, True),
    "dinov2": BackboneKind("facebook/dinov2-small", "training.backbones.dinov2:Dinov2", 0.1),
}
BACKBONE_NAMES = tuple(BACKBONES)
CHOICES = f"{', '.join(BACKBONE_NAMES)}, or a folder of transformers weights of either kind"

# In transformers' order of preference. It reads the second as tensors only, running no code from it.
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
PUBLISHED_REPO, PUBLISHED_FILE = "YuhaoL/CLIPSeg-debris", "clipseg_debris_weight.ckpt"


class BaseWeights(BaseModel):
    """The pretrained weights that a model was trained on, and where to look for them."""

    model_config = ConfigDict(frozen=True)

    kind: str
    fingerprint: str
    hub_revision: str | None = None
    folders: tuple[str, ...] = ()
    """For weights from a folder: its absolute path, and its path from the model's folder."""


def check_backbone(backbone: str) -> None:
    if backbone not in BACKBONES and (fault := _folder_fault(_folder(backbone))):
        raise DebrislabError(f"The backbone '{backbone}' can't be used: {fault}. Choose {CHOICES}.")


def weights_present(backbone: str) -> bool:
    """Whether training could start without a download. Uses no network."""
    if backbone in BACKBONES:
        return _cached(backbone, None) is not None
    return _folder_fault(_folder(backbone)) is None


def fetch_weights(backbone: str, revision: str | None = None, progress: Progress = silent) -> Path:
    """The folder of the backbone's weights, downloaded first if they are not on this machine."""
    check_backbone(backbone)
    if backbone not in BACKBONES:
        return _folder(backbone)
    return _cached(backbone, revision) or _download(backbone, revision, progress)


def fetch_base_weights(base: BaseWeights, progress: Progress) -> None:
    """Ahead of loading a model, which would do it unseen. A restored project's computer may lack them."""
    if base.kind in BACKBONES and not base.folders:
        fetch_weights(base.kind, base.hub_revision, progress)


def needs_download(base: BaseWeights) -> bool:
    return base.kind in BACKBONES and not base.folders and _cached(base.kind, base.hub_revision) is None


def kind_of(backbone: str) -> str:
    check_backbone(backbone)
    return backbone if backbone in BACKBONES else _kind(_folder(backbone))


def backbone_for_published(own: str) -> str:
    """The paper's model runs on a CLIPSeg: the project's own, if it is one."""
    return (
        own
        if own not in BACKBONES and weights_present(own) and _kind(_folder(own)) == "clipseg"
        else "clipseg"
    )


def published_present(backbone: str) -> bool:
    """Whether the paper's model could be imported without a download."""
    return weights_present(backbone) and cached_file(PUBLISHED_REPO, PUBLISHED_FILE) is not None


def fetch_published(progress: Progress = silent) -> Path:
    """The paper's checkpoint, downloaded first if it is not on this machine."""
    try:
        return cached_file(PUBLISHED_REPO, PUBLISHED_FILE) or (
            download(PUBLISHED_REPO, None, [PUBLISHED_FILE], [], "the published model", progress)
            / PUBLISHED_FILE
        )
    except HubFailure as error:
        raise DebrislabError(
            f"{PUBLISHED_REPO} could not be fetched from the Hugging Face hub ({error}). "
            f"Try again when the hub can be reached, or import a copy of {PUBLISHED_FILE}."
        ) from error


def describe_weights(backbone: str, weights: Path, model_folder: Path) -> BaseWeights:
    """What a model saved in `model_folder` must record to find `weights` again."""
    if backbone in BACKBONES:
        return BaseWeights(kind=backbone, fingerprint=_fingerprint(weights), hub_revision=weights.name)
    folders = [str(weights)]
    with suppress(ValueError):  # Windows has no relative path between drives.
        folders.append(Path(os.path.relpath(weights, model_folder.resolve())).as_posix())
    return BaseWeights(kind=_kind(weights), fingerprint=_fingerprint(weights), folders=tuple(folders))


def find_weights(base: BaseWeights, model_folder: Path) -> Path:
    """The very weights that the model in `model_folder` was trained on."""
    if base.kind not in BACKBONES:
        raise DebrislabError(f"{model_folder} needs the unknown backbone '{base.kind}'. Upgrade debrislab.")
    places = [(model_folder.resolve() / folder).resolve() for folder in base.folders]
    places = places or [fetch_weights(base.kind, base.hub_revision)]
    usable = [place for place in places if _folder_fault(place) is None]
    for place in usable:
        if _fingerprint(place) == base.fingerprint:
            return place
    if usable:
        raise DebrislabError(
            f"The weights in {usable[0]} are not the ones that {model_folder} was trained on, so its "
            "answers would be wrong. Put the original weights back, or train again."
        )
    raise DebrislabError(
        f"{model_folder} was trained on the weights in {base.folders[0]}, which are no longer there. "
        f"Put them in {places[-1]}, or train again."
    )


def _folder(backbone: str) -> Path:
    return Path(os.path.expanduser(backbone)).resolve()  # noqa: PTH111 (Path.expanduser raises on "~typo")


def _kind(folder: Path) -> str:
    return str(json.loads((folder / "config.json").read_bytes())["model_type"])


def _weight_file(folder: Path) -> Path | None:
    return next((folder / name for name in WEIGHT_FILES if (folder / name).is_file()), None)


def _folder_fault(folder: Path) -> str | None:
    if not folder.is_dir():
        return f"it is no backbone's name, and there is no folder {folder}"
    try:
        kind = _kind(folder)
    except (OSError, ValueError, KeyError, TypeError):
        return "its folder has no readable config.json that names a model_type"
    if kind not in BACKBONES:
        return f"its folder holds a model of type '{kind}'"
    if _weight_file(folder) is None:
        return f"its folder has no {' or '.join(WEIGHT_FILES)}"
    names = {path.name for path in folder.iterdir()}
    if BACKBONES[kind].needs_tokenizer and not (
        "tokenizer.json" in names or {"vocab.json", "merges.txt"} <= names
    ):
        return "its folder has no tokenizer (tokenizer.json, or vocab.json and merges.txt)"
    return None


def _fingerprint(folder: Path) -> str:
    files = filter(None, (folder / "config.json", _weight_file(folder)))
    digests = [bytes.fromhex(file_hash(path)) for path in files]
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _cached(name: str, revision: str | None) -> Path | None:
    config = cached_file(BACKBONES[name].hub_repo, "config.json", revision)
    return config.parent if config and _folder_fault(config.parent) is None else None


def _download(name: str, revision: str | None, progress: Progress) -> Path:
    repo, small_files = BACKBONES[name].hub_repo, ["*.json", "merges.txt"]
    try:
        folder = download(repo, revision, WEIGHT_FILES, small_files, f"the {name} weights", progress)
    except HubFailure as error:
        raise _unavailable(name, str(error)) from error
    if fault := _folder_fault(folder):
        raise _unavailable(name, fault)
    return folder


def _unavailable(name: str, reason: str) -> DebrislabError:
    return DebrislabError(
        f"The {name} weights are not on this machine, and {BACKBONES[name].hub_repo} could not be fetched "
        f"from the Hugging Face hub ({reason}). Try again when the hub can be reached, or train "
        f"with another backbone. The choices are {CHOICES}."
    )
