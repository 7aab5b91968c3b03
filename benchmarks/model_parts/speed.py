"""Our CLIPSeg against the paper's way, written with transformers' own forward pass, in alternating turns."""

from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import CLIPSegForImageSegmentation, CLIPTokenizer

from benchmarks.model_parts.clocks import Seconds, StepClock, timed
from benchmarks.model_parts.stand_ins import full_size_clipseg, half_positive, scene_tiles
from imagery.images import Picture
from tests.training.scenes import write_tiles
from training.compute import Compute
from training.data.encoding import Source
from training.fitting.train import train_model
from training.scoring.predict import Predictor
from training.settings import TrainingSettings

TURNS = 5
TILES = 8
STEPS, BATCH_SIZE, TRAIN_TILES = 12, 16, 10
"""Each tile is drawn 19 times, as in a default run on 400 tiles. Both ways take this batch size."""
PAPER_TILES = 4
WORDS_AND_ENDS = 9
"""The longest prompt in tokens of whole words. One for each letter would slow the paper's way."""


class PapersWay:
    def __init__(self, ours: Predictor) -> None:
        backbone = ours.encoder.backbone
        self.normalised, self.compute = ours.encoder.normalised, backbone.compute
        device = self.compute.device
        self.model = CLIPSegForImageSegmentation.from_pretrained(
            backbone.weights, extract_layers=list(backbone.blocks)
        ).to(device)
        self.model.decoder.load_state_dict(ours.decoder.decoder.state_dict())
        self.model.clip.requires_grad_(False)
        tokenizer = CLIPTokenizer.from_pretrained(backbone.weights)
        texts = tokenizer(list(backbone.settings.text_prompts), padding=True, return_tensors="pt")
        self.texts = texts.input_ids.to(device)
        self.short_texts = self.texts[:, -WORDS_AND_ENDS:]
        self.optimizer = torch.optim.AdamW(self.model.decoder.parameters(), 0.0)

    @torch.no_grad()
    def logits(self, picture: Picture, texts: Tensor) -> Tensor:
        """One batch of three: the tile with each prompt."""
        image = self.normalised([picture.pixels]).to(self.compute.device)
        return self.model(texts, image.expand(3, -1, -1, -1)).logits

    def predict(self, pictures: list[Picture]) -> None:
        for picture in pictures:
            self.logits(picture, self.short_texts).max(0).indices.cpu()

    def train_step(self, pictures: list[Picture]) -> None:
        """Each sample's tile, visual prompt and text go through their encoders, in our precision."""
        images = self.normalised(picture.pixels for picture in pictures).to(self.compute.device)
        with self.compute.in_precision():
            with torch.no_grad():
                text = self.model.get_conditional_embeddings(len(images), self.short_texts[[1] * len(images)])
                visual = self.model.get_conditional_embeddings(len(images), conditional_pixel_values=images)
            logits = self.model(pixel_values=images, conditional_embeddings=(text + visual) / 2).logits
        self.optimizer.zero_grad()
        loss = functional.binary_cross_entropy_with_logits(logits.float(), (images[:, 0] > 0).float())
        loss.backward()
        self.optimizer.step()
        loss.item()


def measure(folder: Path) -> dict[str, float]:
    tiles = half_positive(scene_tiles(folder))
    dataset = write_tiles(folder / "speed-dataset", [("train", *tile) for tile in islice(tiles, TRAIN_TILES)])
    weights = str(full_size_clipseg(folder))
    settings = TrainingSettings(backbone=weights, steps=STEPS, batch_size=BATCH_SIZE, validations=1)

    def train_per_sample(turn: int) -> Seconds:
        """From a cold cache."""
        clock, cache = StepClock(), folder / f"speed-cache-{turn}"
        train_model(dataset, folder / f"speed-{turn}", settings, cache_dir=cache, progress=clock)
        spent = sum(clock.spent[step] for step in ("Encoding tiles", "Encoding prompts", "Training"))
        return spent / (STEPS * BATCH_SIZE)

    train_per_sample(0)
    ours = Predictor(folder / "speed-0", folder / "speed-cache")
    compute = ours.encoder.backbone.compute
    exact = Predictor(folder / "speed-0", folder / "speed-cache", compute=compute.with_precision("float32"))
    paper = PapersWay(ours)
    turns: dict[str, list[Seconds]] = defaultdict(list)
    peak_flops = 0.0
    for turn in range(1, TURNS + 1):
        pictures = [Picture(pixels, np.ones(mask.shape, bool)) for pixels, mask in islice(tiles, TILES)]
        few = pictures[:PAPER_TILES]
        turns["paper_predict"].append(timed(lambda few=few: paper.predict(few)) / len(few))
        turns["predict"].append(timed(lambda new=pictures: list(ours.masks(new))) / TILES)
        others = [Picture(pixels, np.ones(mask.shape, bool)) for pixels, mask in islice(tiles, TILES)]
        turns["float32_predict"].append(timed(lambda new=others: list(exact.masks(new))) / TILES)
        turns["repredict"].append(timed(lambda seen=pictures: list(ours.masks(seen * 4))) / TILES / 4)
        turns["paper_train"].append(
            timed(lambda batch=pictures + others: paper.train_step(batch)) / BATCH_SIZE
        )
        turns["train"].append(train_per_sample(turn))
        peak_flops = max(peak_flops, _gemm_flops(compute))

    seconds = {name: np.median(values, axis=0) for name, values in turns.items()}
    figures = {}
    for name in ("predict", "float32_predict", "repredict", "train"):
        wall, cpu = seconds["paper_train" if name == "train" else "paper_predict"] / seconds[name]
        figures |= {f"{name}_speedup": wall, f"{name}_speedup_cpu": cpu}
    for name, (wall, cpu) in seconds.items():
        figures |= {f"{name}_ms": 1000 * wall, f"{name}_cpu_ms": 1000 * cpu}
    return figures | {
        "tiles_per_second": 1 / seconds["predict"][0],
        "paper_tiles_per_second": 1 / seconds["paper_predict"][0],
        "peak_gemm_gflops": peak_flops / 1e9,
        "share_of_peak_gemm": _flops_a_tile(ours) / seconds["predict"][0] / peak_flops,
        "native_bfloat16": compute.precision == "bfloat16",
        "largest_logit": float(paper.logits(pictures[0], paper.texts).abs().max()),
        "logit_difference": _logit_difference(ours, paper, pictures[0]),
        "float32_logit_difference": _logit_difference(exact, paper, pictures[0]),
    }


def _logit_difference(ours: Predictor, paper: PapersWay, picture: Picture) -> float:
    """Through the half-precision cache."""
    logits = ours.encoder.backbone.compute.in_parts(ours.decoder, ours.encoder.features([Source.of(picture)]))
    return float((logits[0] - paper.logits(picture, paper.texts).cpu()).abs().max())


def _gemm_flops(compute: Compute) -> float:
    side = 2048
    left, right, out = torch.rand(
        3, side, side, device=compute.device, dtype=getattr(torch, compute.precision)
    )
    fastest = min(timed(lambda: torch.mm(left, right, out=out)[0, 0].item())[0] for _ in range(5))
    return 2 * side**3 / fastest


def _flops_a_tile(ours: Predictor) -> float:
    """Of the matrix products in the transformer layers: the encoder's once, the decoder's for each prompt."""
    backbone = ours.encoder.backbone
    config, vision = backbone.model.config, backbone.vision_config
    tokens = (backbone.input_size // vision.patch_size) ** 2 + 1

    def layer(width: int, inner: int) -> int:
        return 2 * tokens * width * (4 * width + 2 * inner + 2 * tokens)

    encoder = (backbone.blocks[-1] + 1) * layer(vision.hidden_size, vision.intermediate_size)
    return encoder + 3 * len(backbone.blocks) * layer(config.reduce_dim, config.decoder_intermediate_size)
