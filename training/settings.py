"""What can be set about training: the `[training]` table of a project, and part of every model card."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from consensus.errors import DebrislabError
from consensus.prompts import BLUR_SHARE, BRIGHTNESS

MAX_DEVICES = 16

Preset = Literal["quick", "thorough", "paper"]
Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["float32", "bfloat16"]
Share = Annotated[float, Field(ge=0, le=1)]
Spread = Annotated[float, Field(gt=0, le=1)]
Block = Annotated[int, Field(ge=0, le=99)]
Text = Annotated[str, Field(min_length=1, max_length=200)]


class BadSetting(DebrislabError):
    """The remedy is to change a setting. Whoever took the settings adds where that is done."""


class TrainingSettings(BaseModel):
    """None stands for the backbone's own default. A model card holds the values that were used.

    Stored maps know their model by its settings as JSON, so a new setting goes last.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    backbone: str = Field(
        default="clipseg",
        min_length=1,
        description="clipseg, dinov2, or a folder of transformers weights of either kind.",
    )
    preset: Preset = Field(
        default="quick",
        description="thorough trains the encoder's upper blocks too; paper is CLIPSeg's published recipe.",
    )
    steps: int | None = Field(default=None, ge=1, le=10_000_000, description="Optimiser steps to train for.")
    epochs: int | None = Field(
        default=None, ge=1, le=100_000, description="Passes over the train tiles; takes the place of steps."
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Seed of every random choice in training.")
    batch_size: int | None = Field(default=None, ge=1, le=1024, description="Tiles in one step.")
    learning_rate: float | None = Field(
        default=None, gt=0, le=1, description="AdamW's rate at the first step."
    )
    final_learning_rate: float | None = Field(
        default=None, ge=0, le=1, description="The rate that the cosine schedule ends at."
    )
    weight_decay: float = Field(default=0.01, ge=0, le=1, description="AdamW's weight decay.")
    positive_share: float = Field(
        default=0.5, gt=0, le=1, description="Share of the tiles drawn for training that hold debris."
    )
    views: int | None = Field(
        default=None, ge=1, le=8, description="Flips and rotations of each train tile; 1 is the tile alone."
    )
    validations: int | None = Field(
        default=None, ge=1, le=10_000, description="How many times a run scores val to find its best step."
    )
    patience: int | None = Field(
        default=None,
        ge=0,
        le=10_000,
        description="A run stops after this many validations in a row below its best; 0 never stops early.",
    )
    devices: int = Field(default=1, ge=1, le=MAX_DEVICES, description="GPUs of this machine to train on.")
    input_size: int | None = Field(
        default=None, ge=16, le=1024, description="Side in pixels that tiles are resized to for the encoder."
    )
    blocks: tuple[Block, ...] | None = Field(
        default=None, min_length=1, description="Encoder blocks that feed the decoder, counted from 0."
    )
    pixel_mean: tuple[Share, Share, Share] | None = Field(
        default=None, description="Red, green and blue means that normalise the encoder's input."
    )
    pixel_std: tuple[Spread, Spread, Spread] | None = Field(
        default=None, description="Red, green and blue standard deviations that normalise it."
    )
    text_prompts: tuple[Text, Text, Text] = Field(
        default=(
            "a photo of no debris",
            "a photo of debris at low density",
            "a photo of debris at high density",
        ),
        description="CLIPSeg's texts for no debris, low density and high density.",
    )
    prompt_blur_share: float = Field(
        default=BLUR_SHARE,
        ge=0,
        le=0.25,
        description="Sigma of the blur on a visual prompt's background, as a share of the tile's side.",
    )
    prompt_brightness: float = Field(
        default=BRIGHTNESS, ge=0, le=1, description="Brightness left to a visual prompt's background."
    )
    cache_gb: float = Field(
        default=10.0, gt=0, le=100_000, description="Gigabytes of disk that cached encoder features may take."
    )
    device: Device = Field(default="auto", description="cpu, cuda, mps, or auto for a GPU if one works.")
    trained_blocks: int | None = Field(
        default=None, ge=0, le=100, description="How many of the encoder's upper blocks are trained too."
    )
    encoder_learning_rate: float | None = Field(
        default=None, gt=0, le=1, description="Their highest rate; it falls as learning_rate does."
    )
    resize: Literal["bicubic", "bilinear"] | None = Field(
        default=None, description="How tiles reach the input size: bicubic is antialiased, bilinear is not."
    )
    most_text_weight: float | None = Field(
        default=None, ge=0, le=1, description="The most that CLIPSeg's text counts beside a visual prompt."
    )
    dropout: float | None = Field(default=None, ge=0, lt=1, description="The decoder's, in training.")

    @field_validator("blocks")
    @classmethod
    def _blocks_rise(cls, blocks: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if blocks is not None and list(blocks) != sorted(set(blocks)):
            raise ValueError("list each block once, in rising order")
        return blocks

    @field_validator("text_prompts")
    @classmethod
    def _prompts_differ(cls, prompts: tuple[str, str, str]) -> tuple[str, str, str]:
        if len({prompt.strip().lower() for prompt in prompts}) < len(prompts):
            raise ValueError("give each of the three classes a text of its own")
        return prompts

    @model_validator(mode="after")
    def _rate_falls(self) -> Self:
        if self.learning_rate and (self.final_learning_rate or 0) > self.learning_rate:
            raise ValueError("final_learning_rate is above learning_rate; lower it too")
        return self
