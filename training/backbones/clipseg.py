"""CLIPSeg (Lüddecke and Ecker, 2022), fine-tuned as in section 4.C of the paper."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import CLIPSegForImageSegmentation, CLIPTokenizer

from consensus.classes import NO_DATA
from consensus.errors import DebrislabError
from training.backbones.clip_block import FrozenClipBlock
from training.backbones.interface import LEVELS, Backbone, Decoder
from training.fitting.lanes import mean_loss_in_lanes
from training.quiet import quiet_libraries
from training.settings import TrainingSettings

HUB_BLOCKS = (3, 6, 9)
PAPER_BLOCKS = (3, 7, 9)
PAPER_EPOCHS = 2000
PATCHES_A_SIDE = 16
MLP_ROWS = 257


class PiecewiseMlp(nn.Module):
    """A decoder layer's MLP, a few rows at a time on a CPU.

    It is 32 times as wide inside as outside, and fetching fresh memory for that costs as much as the sums.
    """

    def __init__(self, whole: Any) -> None:
        super().__init__()
        self.fc1, self.fc2 = whole.fc1, whole.fc2

    def forward(self, tokens: Tensor) -> Tensor:
        rows = tokens.flatten(0, 1)
        pieces = rows.split(MLP_ROWS) if rows.is_cpu else [rows]
        return torch.cat([self.fc2(self.fc1(piece).relu_()) for piece in pieces]).view(tokens.shape)


class PromptedDecoder(Decoder):
    """transformers' decoder, which answers one prompt with one map, asked about each level."""

    cpu_batch_size = 16
    texts: Tensor

    def __init__(self, decoder: nn.Module, texts: Tensor, output_size: int) -> None:
        super().__init__()
        self.decoder = decoder
        self.register_buffer("texts", texts)
        self.output_size = output_size
        self.visual_prompts: Sequence[Tensor] = [texts[:0]] * LEVELS

    def set_visual_prompts(self, embeddings: Sequence[Tensor]) -> None:
        self.visual_prompts = embeddings

    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([self._answer(features, text.expand(len(features), -1)) for text in self.texts], 1)

    def loss(self, features: Tensor, masks: Tensor) -> Tensor:
        levels = torch.randint(LEVELS, (len(features),))
        conditions = torch.stack([self.draw_condition(level) for level in levels.tolist()])
        return mean_loss_in_lanes(self._loss_of_drawn, self, features, masks, levels.to(masks), conditions)

    def _loss_of_drawn(self, features: Tensor, masks: Tensor, levels: Tensor, conditions: Tensor) -> Tensor:
        logits, wanted = self._answer(features, conditions), masks == levels[:, None, None]
        return functional.binary_cross_entropy_with_logits(logits, wanted.float(), (masks != NO_DATA).float())

    def draw_condition(self, level: int) -> Tensor:
        """The paper's Eq. 3: the level's text, mixed with one of its visual prompts if it has any."""
        text, visuals = self.texts[level], self.visual_prompts[level]
        if not len(visuals):
            return text
        visual = visuals[int(torch.randint(len(visuals), ()))].to(text)
        alpha = float(torch.rand(()))
        return alpha * text + (1 - alpha) * visual

    def _answer(self, features: Tensor, conditions: Tensor) -> Tensor:
        logits: Tensor = self.decoder(features.unbind(1), conditions).logits
        return logits


class ClipSeg(Backbone):
    model_class = CLIPSegForImageSegmentation
    uses_visual_prompts = True

    def __init__(self, weights: Path, settings: TrainingSettings) -> None:
        super().__init__(weights, settings)
        layers = self.model.clip.vision_model.encoder.layers
        self._blocks: list[Callable[[Tensor], Tensor]] = [
            FrozenClipBlock(layer)
            if self.vision_config.hidden_act == "quick_gelu"
            else partial(layer, attention_mask=None)
            for layer in layers
        ]

    @property
    def vision_config(self) -> Any:
        return self.model.config.vision_config

    def defaults(self) -> dict[str, Any]:
        own_blocks = tuple(self.model.config.extract_layers)
        return {
            "steps": 120,
            "learning_rate": 1e-3,
            "batch_size": 64,
            "views": 1,
            "validations": 10,
            "patience": 4,
            "input_size": PATCHES_A_SIDE * self.vision_config.patch_size,
            "blocks": PAPER_BLOCKS if own_blocks == HUB_BLOCKS else own_blocks,
        }

    def paper_schedule(self) -> dict[str, Any]:
        return {"epochs": PAPER_EPOCHS, "validations": PAPER_EPOCHS, "patience": 0}

    def tokens(self, images: Tensor) -> Tensor:
        vision = self.model.clip.vision_model
        tokens: Tensor = vision.pre_layrnorm(vision.embeddings(images, interpolate_pos_encoding=True))
        return tokens

    def run_block(self, index: int, tokens: Tensor) -> Tensor:
        return self._blocks[index](tokens)

    def embed_prompts(self, features: Tensor) -> Tensor:
        tokens, clip = features[:, -1], self.model.clip
        for index in range(self.blocks[-1] + 1, self.vision_config.num_hidden_layers):
            tokens = self.run_block(index, tokens)
        embeddings: Tensor = clip.visual_projection(clip.vision_model.post_layernorm(tokens[:, 0]))
        return embeddings

    def new_decoder(self) -> PromptedDecoder:
        inputs = len(self.model.config.extract_layers)
        if len(self.blocks) != inputs:
            raise DebrislabError(
                f"blocks lists {len(self.blocks)}, but this CLIPSeg's decoder takes {inputs}. "
                f"List {inputs}, or leave it out."
            )
        decoder = copy.deepcopy(self.model.decoder).requires_grad_(True)
        for layer in decoder.layers:
            layer.mlp = PiecewiseMlp(layer.mlp)
        return PromptedDecoder(decoder, self._embed_texts(), self.input_size)

    def _embed_texts(self) -> Tensor:
        try:
            with quiet_libraries():
                tokenizer = CLIPTokenizer.from_pretrained(self.weights, local_files_only=True)
        except Exception as error:  # The tokenizers library raises plain Exceptions.
            raise DebrislabError(f"The tokenizer in {self.weights} can't be read. Copy it again.") from error
        tokens = tokenizer(list(self.settings.text_prompts), padding=True, return_tensors="pt").to(
            self.device
        )
        limit = self.model.config.text_config.max_position_embeddings
        if tokens.input_ids.shape[1] > limit:
            raise DebrislabError(f"One of text_prompts is longer than CLIPSeg's {limit} tokens. Shorten it.")
        texts: Tensor = self.model.clip.get_text_features(
            tokens.input_ids, tokens.attention_mask
        ).pooler_output
        return texts
