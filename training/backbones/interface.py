"""What the rest of training knows of a backbone."""

import json
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.utils.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from consensus.errors import DebrislabError
from training.backbones.weights import BACKBONES
from training.compute import Compute
from training.fitting.schedule import THOROUGH_BATCH_SIZE
from training.quiet import quiet_libraries
from training.settings import BadSetting, TrainingSettings

LEVELS = 3
DEFAULTS: dict[str, Any] = {
    "final_learning_rate": 1e-4,
    "trained_blocks": 0,
    "encoder_learning_rate": 4e-5,
    "resize": "bicubic",
    "most_text_weight": 1.0,
}
THOROUGH_SHARE = 0.6
"""Of the encoder's blocks that run, those that a thorough run trains."""


class Decoder(nn.Module, ABC):
    """The part that always learns."""

    mask_size: int
    """The side of the masks that it learns from: the encoder's input size."""
    cpu_batch_size: int | None = None
    """Set where the loss is a plain mean and a CPU works through a batch faster in parts of this size."""
    background_offsets: tuple[float, ...] = (0.0,)
    """What val may choose from to add to the background's logit, rising."""

    @abstractmethod
    def forward(self, features: Tensor) -> Tensor:
        """(tiles, blocks, tokens, width) features to (tiles, 3, side, side) logits, of any side."""

    @abstractmethod
    def loss(self, features: Tensor, masks: Tensor) -> Tensor:
        """`masks` are (tiles, mask_size, mask_size) classes."""

    def suit(self, features: Tensor, positive_tiles: int) -> None:
        """Before the first step: a sample of the train tiles' features, and how many tiles hold debris."""

    def set_background_offset(self, offset: float) -> None:
        """One of `background_offsets`, for `forward` to add from now on."""

    def set_visual_prompts(self, embeddings: Sequence[Tensor]) -> None:
        """Takes each level's (prompts, width) embeddings, if the backbone uses visual prompts."""
        raise NotImplementedError


class Backbone(ABC):
    """A pretrained encoder. `settings` has this backbone's defaults filled in, but for the steps."""

    model_class: ClassVar[type[PreTrainedModel]]
    uses_visual_prompts: ClassVar[bool] = False

    def __init__(self, weights: Path, settings: TrainingSettings, compute: Compute | None = None) -> None:
        self.weights = weights
        self.compute = compute or Compute.choose(settings.device)
        self.model: Any = _load_frozen(self.model_class, weights)
        self.settings = self._filled_in(settings)
        assert self.settings.input_size and self.settings.blocks
        self.input_size, self.blocks = self.settings.input_size, self.settings.blocks
        self._check_settings()

        last = self.blocks[-1]
        upper = range(last + 1 - (self.settings.trained_blocks or 0), last + 1)
        self.trained = nn.ModuleDict({str(index): self.layers[index] for index in upper})
        """The blocks that a run trains, by number. Mostly there are none."""
        self.trained_hash = ""
        """Of those blocks once they are loaded from a model, which makes this another encoder."""
        for index, layer in enumerate(self.layers):
            if index not in upper:
                self.round_to_precision(layer)
        self.compute.place(self.model)

    @property
    @abstractmethod
    def layers(self) -> nn.ModuleList:
        """The image encoder's blocks."""

    @property
    @abstractmethod
    def vision_config(self) -> Any:
        """transformers' config of the image encoder."""

    @abstractmethod
    def defaults(self) -> dict[str, Any]:
        """For each setting that is None by default, but the schedule, the normalisation and DEFAULTS."""

    @abstractmethod
    def usual_steps(self, positive_tiles: int) -> int: ...

    def paper_recipe(self) -> dict[str, Any]:
        raise DebrislabError("The paper's recipe is for the clipseg backbone. Leave the preset out.")

    def thorough_recipe(self) -> dict[str, Any]:
        """All eight views keep the encoder from learning tiles by heart."""
        return {"batch_size": THOROUGH_BATCH_SIZE, "views": 8, "validations": 5, "patience": 0}

    def thorough_cost(self) -> float:
        """Of a tile that a thorough run draws, in passes through this encoder. Gradients take two more."""
        side = self.thorough_recipe().get("input_size", self.input_size)
        return float((1 + 2 * THOROUGH_SHARE) * (side / self.input_size) ** 2)

    def round_to_precision(self, blocks: nn.Module) -> None:
        """For blocks that don't learn, whose weights would otherwise be rounded at every pass."""
        for part in blocks.modules():
            if isinstance(part, nn.Linear):
                part.to(getattr(torch, self.compute.precision))

    @abstractmethod
    def tokens(self, images: Tensor) -> Tensor:
        """Normalised images as the first block takes them."""

    @abstractmethod
    def run_block(self, index: int, tokens: Tensor) -> Tensor: ...

    @abstractmethod
    def new_decoder(self) -> Decoder:
        """A decoder as training starts it."""

    def embed_prompts(self, features: Tensor) -> Tensor:
        """Visual prompts' features to (prompts, width), if the backbone uses them."""
        raise NotImplementedError

    def encode(self, images: Tensor) -> Tensor:
        """Normalised images to (tiles, blocks, tokens, width). Blocks past the last one needed don't run."""
        tokens, kept = self.tokens(images), []
        with self.compute.in_precision():
            for index in range(self.blocks[-1] + 1):
                tokens = self.run_block(index, tokens)
                if index in self.blocks:
                    kept.append(tokens)
        return torch.stack(kept, dim=1)

    def _filled_in(self, settings: TrainingSettings) -> TrainingSettings:
        chosen = settings.model_dump(exclude_none=True)
        defaults = DEFAULTS | _normalisation(self.weights) | self.defaults()
        if settings.preset == "paper":
            defaults |= self.paper_recipe()
        elif settings.preset == "thorough":
            running = (settings.blocks or defaults["blocks"])[-1] + 1
            defaults |= self.thorough_recipe() | {"trained_blocks": round(THOROUGH_SHARE * running)}
        if settings.steps:
            defaults.pop("epochs", None)
        defaults["learning_rate"] = max(defaults["learning_rate"], settings.final_learning_rate or 0)
        defaults["final_learning_rate"] = min(defaults["final_learning_rate"], settings.learning_rate or 1)
        return TrainingSettings(**(defaults | chosen))

    def _check_settings(self) -> None:
        patch, depth = self.vision_config.patch_size, self.vision_config.num_hidden_layers
        if self.input_size % patch:
            raise BadSetting(
                f"input_size is {self.input_size}, but this backbone needs a multiple of {patch}. "
                f"Use {max(1, round(self.input_size / patch)) * patch}, or leave it out."
            )
        if self.blocks[-1] >= depth:
            raise BadSetting(
                f"blocks includes {self.blocks[-1]}, but this backbone has blocks 0 to {depth - 1}. "
                "Choose among those, or leave it out."
            )
        if (self.settings.trained_blocks or 0) > self.blocks[-1] + 1:
            raise BadSetting(
                f"trained_blocks is {self.settings.trained_blocks}, but only {self.blocks[-1] + 1} of the "
                "encoder's blocks run. Lower it, or leave it out."
            )


def load_backbone(
    kind: str, weights: Path, settings: TrainingSettings, compute: Compute | None = None
) -> Backbone:
    implementation: type[Backbone] = pkgutil.resolve_name(BACKBONES[kind].implementation)
    return implementation(weights, settings, compute)


def _load_frozen(model_class: Any, weights: Path) -> Any:
    remedy = "Download or copy the weights again."
    try:
        with quiet_libraries():
            model, report = model_class.from_pretrained(
                weights,
                local_files_only=True,
                weights_only=True,
                dtype=torch.float32,
                output_loading_info=True,
            )
    except Exception as error:  # Each file format has errors of its own.
        raise DebrislabError(
            f"The weights in {weights} can't be loaded: they are damaged, don't match their config.json, "
            f"or hold more than tensors ({type(error).__name__}). {remedy}"
        ) from error
    # transformers fills in missing tensors with random numbers.
    if missing := sorted(report["missing_keys"]):
        raise DebrislabError(f"The weights in {weights} are incomplete: they lack {missing[0]}. {remedy}")
    return model.eval().requires_grad_(False)


def _normalisation(weights: Path) -> dict[str, Any]:
    """The checkpoint's own. Both kinds were pretrained with ImageNet's, which holds where none is stated."""
    stated: dict[str, Any] = {}
    for name in ("preprocessor_config.json", "processor_config.json"):
        if (weights / name).is_file():
            try:
                config = json.loads((weights / name).read_bytes())
            except ValueError as error:
                raise DebrislabError(f"{weights / name} is not JSON. Copy it again.") from error
            stated |= config.get("image_processor", config)
    return {
        "pixel_mean": stated.get("image_mean", IMAGENET_DEFAULT_MEAN),
        "pixel_std": stated.get("image_std", IMAGENET_DEFAULT_STD),
    }
