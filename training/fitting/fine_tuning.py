"""The Lightning module: a learner takes its steps, and ends at its best step on val."""

import math
import time
from statistics import fmean
from typing import Any

import numpy as np
import pytorch_lightning as lightning
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Subset

from imagery.progress import Progress
from training.compute import CPU_BATCH_SIZE
from training.fitting.calibration import choose_offset, counts_by_offset
from training.fitting.checkpoint import State
from training.fitting.devices import Rank
from training.fitting.preparing import Prepared
from training.model_card import History, Validation
from training.scoring.pooling import selection_score
from training.settings import BadSetting, TrainingSettings

AS_GOOD = 0.95
"""Of the highest val score. It moves about this much by chance, and a later step has learned more."""
CHECKPOINT_SECONDS = 30
WORK_FOR_EACH_SAVE = 20
"""Times as long as the last save took, which for an encoder's blocks on a slow disk is many seconds."""


def learning_rate(settings: TrainingSettings, step: int) -> float:
    """By cosine, from the first rate at step 0 to the final one at the last."""
    assert settings.steps and settings.learning_rate and settings.final_learning_rate is not None
    fall = (1 - math.cos(math.pi * step / max(1, settings.steps - 1))) / 2
    return settings.learning_rate + fall * (settings.final_learning_rate - settings.learning_rate)


class FineTuning(lightning.LightningModule):
    """A run is one pass over a list of draws, so its schedule is in steps whatever the dataset's size.

    Every random choice of a step follows from the seed and the step's number. So a run that resumes, which
    Lightning's own checkpoints can't do inside an epoch, ends as an unbroken one does.
    """

    def __init__(self, prepared: Prepared, place: Rank, progress: Progress) -> None:
        super().__init__()
        settings = prepared.settings
        assert settings.steps and settings.validations
        self.learner, self.settings, self.val = prepared.learner.train(), settings, prepared.val_views
        self.compute, self.checkpoint = prepared.encoder.backbone.compute, prepared.checkpoint
        self.place, self.progress = place, progress
        self.steps, self.interval = settings.steps, math.ceil(settings.steps / settings.validations)
        self.step = 0
        self.history: list[Validation] = []
        self._least_steps = prepared.steps_to_draw_all
        self._optimizer = torch.optim.AdamW(
            self.learner.parameter_groups(), weight_decay=settings.weight_decay
        )
        self._best_state: State | None = None
        self._losses: list[float] = []
        if state := place.from_leader(self.checkpoint.read()):
            self._resume(state)
        self._save_due = time.monotonic() + CHECKPOINT_SECONDS
        if place.leads:
            self.checkpoint.show(self.history)

    @property
    def best_step(self) -> int:
        """The latest that is as good as any, which is the last step if val had no say."""
        return self._latest_within(AS_GOOD)

    def _latest_within(self, share: float) -> int:
        least = share * max(check.val_score or 0 for check in self.history)
        return max(check.step for check in self.history if (check.val_score or 0) >= least)

    @property
    def finished(self) -> bool:
        """At the last step, or when val has been worse for a while and every tile has had its turn."""
        validated = self.history[-1].step if self.history else 0
        patience = self.settings.patience
        if patience and len(self.history) > patience and validated >= self._least_steps:
            return validated == self.steps or self.history[-patience].step > self._latest_within(1)
        return validated == self.steps

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self._optimizer

    def on_train_batch_start(self, batch: Any, batch_index: int) -> None:
        warmth = min(1, (self.step + 1) / max(1, self.learner.warm_up_steps(self.steps)))
        for group in self._optimizer.param_groups:
            group["lr"] = learning_rate(self.settings, self.step) * warmth * group["share"]

    def training_step(self, batch: list[Tensor], batch_index: int) -> Tensor:
        self.progress("Training", self.step, self.steps)
        part = batch_index % self.trainer.accumulate_grad_batches
        seed = np.random.SeedSequence([self.settings.seed, self.place.rank, self.step, part])
        torch.manual_seed(int(seed.generate_state(1)[0]))
        with self.compute.in_precision():
            loss = self.learner.loss(*batch)
        self._losses.append(loss.item())
        if not math.isfinite(self._losses[-1]):
            raise BadSetting(f"Training diverged at step {self.step + 1}. Lower learning_rate.")
        return loss

    def on_train_batch_end(self, outputs: Any, batch: Any, batch_index: int) -> None:
        if (batch_index + 1) % self.trainer.accumulate_grad_batches:
            return
        self.step += 1
        self.end_step()
        self.trainer.should_stop = self.finished

    def end_step(self) -> None:
        """Validates and saves, if that is due and has not been done."""
        validated = self.history[-1].step if self.history else 0
        validates = validated < self.step and (self.step % self.interval == 0 or self.step == self.steps)
        if validates:
            self._validate()
        if self.place.leads and (validates or time.monotonic() > self._save_due):
            self._save()

    def keep_best(self) -> None:
        assert self._best_state
        self.learner.requires_grad_(False).load_state_dict(self._best_state)
        self.progress("Training", self.steps, self.steps)

    @torch.no_grad()
    def _validate(self) -> None:
        decoder = self.learner.decoder
        offsets = decoder.background_offsets
        counts = torch.zeros(len(offsets), 3, 3, dtype=torch.int64)
        own_share = Subset(self.val, range(self.place.rank, len(self.val), self.place.processes))
        self.learner.eval()
        decoder.set_background_offset(0)
        for inputs, masks in DataLoader(own_share, min(CPU_BATCH_SIZE, self.compute.gpu_batch_size)):
            self.progress("Training", self.step, self.steps)
            logits = self.learner(inputs.to(self.device)).cpu()
            logits = functional.interpolate(logits, decoder.mask_size, mode="bilinear")
            counts += counts_by_offset(logits, masks, offsets)
        offset, chosen = choose_offset(self.place.summed(counts.to(self.device)).cpu().numpy(), offsets)
        self.learner.train()
        decoder.set_background_offset(offset)
        score = selection_score(chosen)
        self.history.append(Validation(step=self.step, train_loss=fmean(self._losses), val_score=score))
        self._losses.clear()
        if self.best_step == self.step:
            self._best_state = None  # First, so that memory never holds two.
            state = self.learner.state_dict()
            self._best_state = {name: tensor.to("cpu", copy=True) for name, tensor in state.items()}

    def _save(self) -> None:
        began = time.monotonic()
        self.checkpoint.write(
            {
                "step": self.step,
                "learner": self.learner.state_dict(),
                "best": self._best_state,
                "optimizer": self._optimizer.state_dict(),
                "history": History.dump_python(tuple(self.history)),
                "losses": self._losses,
            }
        )
        self.checkpoint.show(self.history)
        self._save_due = began + max(CHECKPOINT_SECONDS, WORK_FOR_EACH_SAVE * (time.monotonic() - began))

    def _resume(self, state: State) -> None:
        self.learner.load_state_dict(state["learner"])
        self._optimizer.load_state_dict(state["optimizer"])
        self.step, self._losses, self._best_state = state["step"], state["losses"], state["best"]
        self.history = list(History.validate_python(state["history"]))
