"""The Lightning module: a decoder learns from cached features, and ends at its best step on val."""

import copy
import math
import time
from statistics import fmean
from typing import Any

import numpy as np
import pytorch_lightning as lightning
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.utils.data import DataLoader, Subset

from consensus.errors import DebrislabError
from imagery.progress import Progress
from training.backbones.interface import Decoder
from training.data.encoding import BATCH_SIZE
from training.data.samples import CachedViews
from training.fitting.calibration import choose_offset, counts_by_offset
from training.fitting.checkpoint import Checkpoint, State
from training.fitting.devices import Rank
from training.model_card import History, Validation
from training.scoring.pooling import selection_score
from training.settings import TrainingSettings

CHECKPOINT_SECONDS = 30


def learning_rate(settings: TrainingSettings, step: int) -> float:
    """By cosine, from the first rate at step 0 to the final one at the last."""
    assert settings.steps and settings.learning_rate
    fall = (1 - math.cos(math.pi * step / max(1, settings.steps - 1))) / 2
    return settings.learning_rate + fall * (settings.final_learning_rate - settings.learning_rate)


class FineTuning(lightning.LightningModule):
    """A run is one pass over a list of draws, so its schedule is in steps whatever the dataset's size.

    Every random choice of a step follows from the seed and the step's number. So a run that resumes, which
    Lightning's own checkpoints can't do inside an epoch, ends as an unbroken one does.
    """

    def __init__(
        self,
        decoder: Decoder,
        settings: TrainingSettings,
        val: CachedViews,
        checkpoint: Checkpoint,
        place: Rank,
        progress: Progress,
    ) -> None:
        super().__init__()
        assert settings.steps and settings.validations
        self.decoder, self.settings, self.val = decoder.train(), settings, val
        self.checkpoint, self.place, self.progress = checkpoint, place, progress
        self.steps, self.interval = settings.steps, math.ceil(settings.steps / settings.validations)
        self.step = 0
        self.history: list[Validation] = []
        self._best_state: State | None = None
        self._optimizer_state: State | None = None
        self._losses: list[float] = []
        if state := place.from_leader(checkpoint.read()):
            self._resume(state)
        self._first_step, self._saved_at = self.step, time.monotonic()
        if place.leads:
            checkpoint.show(self.history)

    @property
    def best_step(self) -> int:
        """The latest of equals, which is the last step if val had no say."""
        return max((check.val_score or 0, check.step) for check in self.history)[1]

    @property
    def finished(self) -> bool:
        patience = self.settings.patience
        if patience and len(self.history) > patience and self.history[-patience].step > self.best_step:
            return True
        return self.step == self.steps

    def configure_optimizers(self) -> OptimizerLRScheduler:
        settings, first_rate = self.settings, learning_rate(self.settings, 0)
        optimizer = torch.optim.AdamW(
            self.decoder.parameters(), first_rate, weight_decay=settings.weight_decay
        )
        if self._optimizer_state:
            optimizer.load_state_dict(self._optimizer_state)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda done: learning_rate(settings, self._first_step + done) / first_rate
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def training_step(self, batch: list[Tensor], batch_index: int) -> Tensor:
        self.progress("Training", self.step, self.steps)
        part = batch_index % self.trainer.accumulate_grad_batches
        seed = np.random.SeedSequence([self.settings.seed, self.place.rank, self.step, part])
        torch.manual_seed(int(seed.generate_state(1)[0]))
        features, masks = batch
        loss = self.decoder.loss(features, masks)
        self._losses.append(loss.item())
        if not math.isfinite(self._losses[-1]):
            raise DebrislabError(f"Training diverged at step {self.step + 1}. Lower learning_rate.")
        return loss

    def on_train_batch_end(self, outputs: Any, batch: Any, batch_index: int) -> None:
        if (batch_index + 1) % self.trainer.accumulate_grad_batches:
            return
        self.step += 1
        validates = self.step % self.interval == 0 or self.step == self.steps
        if validates:
            self._validate()
            self.trainer.should_stop = self.finished
        if self.place.leads and (validates or time.monotonic() - self._saved_at > CHECKPOINT_SECONDS):
            self._save()

    def keep_best(self) -> None:
        assert self._best_state
        self.decoder.load_state_dict(self._best_state)
        self.progress("Training", self.steps, self.steps)

    @torch.no_grad()
    def _validate(self) -> None:
        offsets = self.decoder.background_offsets
        counts = torch.zeros(len(offsets), 3, 3, dtype=torch.int64)
        own_share = Subset(self.val, range(self.place.rank, len(self.val), self.place.processes))
        self.decoder.eval().set_background_offset(0)
        for features, masks in DataLoader(own_share, BATCH_SIZE):
            self.progress("Training", self.step, self.steps)
            counts += counts_by_offset(self.decoder(features.to(self.device)).cpu(), masks, offsets)
        offset, chosen = choose_offset(self.place.summed(counts.to(self.device)).cpu().numpy(), offsets)
        self.decoder.train().set_background_offset(offset)
        score = selection_score(chosen)
        self.history.append(Validation(step=self.step, train_loss=fmean(self._losses), val_score=score))
        self._losses.clear()
        if self.best_step == self.step:
            self._best_state = copy.deepcopy(self.decoder.state_dict())

    def _save(self) -> None:
        self.checkpoint.write(
            {
                "step": self.step,
                "decoder": self.decoder.state_dict(),
                "best": self._best_state,
                "optimizer": self.trainer.optimizers[0].state_dict(),
                "history": History.dump_python(tuple(self.history)),
                "losses": self._losses,
            }
        )
        self.checkpoint.show(self.history)
        self._saved_at = time.monotonic()

    def _resume(self, state: State) -> None:
        self.decoder.load_state_dict(state["decoder"])
        self.step, self._losses = state["step"], state["losses"]
        self._best_state, self._optimizer_state = state["best"], state["optimizer"]
        self.history = list(History.validate_python(state["history"]))
