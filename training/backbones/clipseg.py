"""CLIPSeg (Lüddecke and Ecker, 2022), fine-tuned as in section 4.C of the paper."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import CLIPSegForImageSegmentation, CLIPTokenizer

from consensus.classes import NO_DATA
from consensus.errors import DebrislabError
from training.backbones.interface import LEVELS, Backbone, Decoder
from training.quiet import quiet_libraries
from training.settings import BadSetting

HUB_BLOCKS = (3, 6, 9)
PAPER_BLOCKS = (3, 7, 9)
PAPER_EPOCHS = 2000
AUTHORS_CODE = {"resize": "bilinear", "most_text_weight": 0.5, "dropout": 0.1}
"""What the paper's code does, where its text says otherwise or nothing."""
PATCHES_A_SIDE = 16
STEPS = 120


class PromptedDecoder(Decoder):
    """transformers' decoder, which answers one prompt with one map, asked about each level."""

    cpu_batch_size = 4
    texts: Tensor

    def __init__(self, decoder: nn.Module, texts: Tensor, mask_size: int, most_text_weight: float) -> None:
        super().__init__()
        self.decoder = decoder
        self.register_buffer("texts", texts)
        self.mask_size, self.most_text_weight = mask_size, most_text_weight
        self.visual_prompts: Sequence[Tensor] = [texts[:0]] * LEVELS

    def set_visual_prompts(self, embeddings: Sequence[Tensor]) -> None:
        self.visual_prompts = embeddings

    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([self._answer(features, text.expand(len(features), -1)) for text in self.texts], 1)

    def loss(self, features: Tensor, masks: Tensor) -> Tensor:
        levels = torch.randint(LEVELS, (len(features),))
        conditions = torch.stack([self.draw_condition(level) for level in levels.tolist()])
        logits, wanted = self._answer(features, conditions).float(), masks == levels.to(masks)[:, None, None]
        return functional.binary_cross_entropy_with_logits(logits, wanted.float(), (masks != NO_DATA).float())

    def draw_condition(self, level: int) -> Tensor:
        """The paper's Eq. 3: the level's text, mixed with one of its visual prompts if it has any."""
        text, visuals = self.texts[level], self.visual_prompts[level]
        if not len(visuals):
            return text
        visual = visuals[int(torch.randint(len(visuals), ()))].to(text)
        alpha = self.most_text_weight * float(torch.rand(()))
        return alpha * text + (1 - alpha) * visual

    def _answer(self, features: Tensor, conditions: Tensor) -> Tensor:
        logits: Tensor = self.decoder(features.unbind(1), conditions).logits
        return logits


class ClipSeg(Backbone):
    model_class = CLIPSegForImageSegmentation
    uses_visual_prompts = True

    @property
    def layers(self) -> nn.ModuleList:
        layers: nn.ModuleList = self.model.clip.vision_model.encoder.layers
        return layers

    @property
    def vision_config(self) -> Any:
        return self.model.config.vision_config

    def defaults(self) -> dict[str, Any]:
        own_blocks = tuple(self.model.config.extract_layers)
        return {
            "learning_rate": 1e-3,
            "batch_size": 64,
            "views": 1,
            "validations": 10,
            "patience": 4,
            "dropout": 0.0,
            "input_size": PATCHES_A_SIDE * self.vision_config.patch_size,
            "blocks": PAPER_BLOCKS if own_blocks == HUB_BLOCKS else own_blocks,
        }

    def usual_steps(self, positive_tiles: int) -> int:
        return STEPS

    def paper_recipe(self) -> dict[str, Any]:
        """The authors' cosine is so long that their rate stays near its first."""
        schedule = {"epochs": PAPER_EPOCHS, "validations": PAPER_EPOCHS, "patience": 0}
        return AUTHORS_CODE | schedule | {"final_learning_rate": self.defaults()["learning_rate"]}

    def tokens(self, images: Tensor) -> Tensor:
        vision = self.model.clip.vision_model
        tokens: Tensor = vision.pre_layrnorm(vision.embeddings(images, interpolate_pos_encoding=True))
        return tokens

    def run_block(self, index: int, tokens: Tensor) -> Tensor:
        output: Tensor = self.layers[index](tokens, attention_mask=None)
        return output

    def embed_prompts(self, features: Tensor) -> Tensor:
        tokens, clip = features[:, -1], self.model.clip
        with self.compute.in_precision():
            for index in range(self.blocks[-1] + 1, len(self.layers)):
                tokens = self.run_block(index, tokens)
        embeddings: Tensor = clip.visual_projection(clip.vision_model.post_layernorm(tokens[:, 0]))
        return embeddings

    def new_decoder(self) -> PromptedDecoder:
        inputs = len(self.model.config.extract_layers)
        if len(self.blocks) != inputs:
            raise BadSetting(
                f"blocks lists {len(self.blocks)}, but this CLIPSeg's decoder takes {inputs}. "
                f"List {inputs}, or leave it out."
            )
        decoder = copy.deepcopy(self.model.decoder).requires_grad_(True)
        if self.settings.dropout:
            for layer in decoder.layers:
                _add_dropout(layer, self.settings.dropout)
        assert self.settings.most_text_weight is not None
        return PromptedDecoder(decoder, self._embed_texts(), self.input_size, self.settings.most_text_weight)

    def _embed_texts(self) -> Tensor:
        try:
            with quiet_libraries():
                tokenizer = CLIPTokenizer.from_pretrained(self.weights, local_files_only=True)
        except Exception as error:  # The tokenizers library raises plain Exceptions.
            raise DebrislabError(f"The tokenizer in {self.weights} can't be read. Copy it again.") from error
        tokens = tokenizer(list(self.settings.text_prompts), padding=True, return_tensors="pt")
        limit = self.model.config.text_config.max_position_embeddings
        if tokens.input_ids.shape[1] > limit:
            raise BadSetting(f"One of text_prompts is longer than CLIPSeg's {limit} tokens. Shorten it.")
        return self.compute.in_parts(
            lambda texts: self.model.clip.get_text_features(*texts.unbind(1)).pooler_output,
            torch.stack([tokens.input_ids, tokens.attention_mask], 1),
        )


def _add_dropout(layer: Any, share: float) -> None:
    """In the four places where torch's own layer, which the authors use, has it. transformers' has one."""
    layer.self_attn.dropout = share
    for part in (layer.self_attn.out_proj, layer.mlp.activation_fn, layer.mlp.fc2):
        part.register_forward_hook(lambda own, _, output: functional.dropout(output, share, own.training))
