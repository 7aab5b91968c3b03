"""The Lightning loop: a decoder learns from cached features, and ends at its best step on val."""

import copy
import math
import signal
from statistics import fmean

import numpy as np
import pytorch_lightning as lightning
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from pytorch_lightning.utilities.exceptions import SIGTERMException
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.utils.data import DataLoader

from consensus.errors import DebrislabError
from consensus.scores import confusion
from imagery.progress import Progress
from training.backbones.interface import Decoder
from training.encoding import BATCH_SIZE
from training.model_card import Validation
from training.quiet import quiet_libraries
from training.samples import CachedViews
from training.scoring import selection_score
from training.settings import TrainingSettings


class FineTuning(lightning.LightningModule):
    """A run is one pass over a list of draws, so its schedule is in steps whatever the dataset's size."""

    def __init__(self, decoder: Decoder, settings: TrainingSettings, progress: Progress) -> None:
        super().__init__()
        assert settings.steps and settings.batch_size
        self.decoder, self.settings, self.progress = decoder.train(), settings, progress
        self.steps, self.batch_size = settings.steps, settings.batch_size
        self.history: list[Validation] = []
        self.best_step = self.steps
        self._best_score = -1.0
        self._best_state: dict[str, Tensor] | None = None
        self._losses: list[float] = []
        self._val_counts = np.zeros((3, 3), np.int64)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = torch.optim.AdamW(
            self.decoder.parameters(), self.settings.learning_rate, weight_decay=self.settings.weight_decay
        )
        cosine = torch.optim.lr_scheduler.CosineAnnealingLR(
            optimizer, max(1, self.steps - 1), self.settings.final_learning_rate
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": cosine, "interval": "step"}}

    def training_step(self, batch: tuple[Tensor, Tensor], batch_index: int) -> Tensor:
        self.progress("Training", self.global_step, self.steps)
        seed = np.random.SeedSequence([self.settings.seed, self.global_rank, batch_index]).generate_state(1)
        loss = self.decoder.loss(*batch, torch.Generator().manual_seed(int(seed[0])))
        self._losses.append(loss.item())
        if not math.isfinite(self._losses[-1]):
            raise DebrislabError(f"Training diverged at step {self.global_step + 1}. Lower learning_rate.")
        return loss

    def validation_step(self, batch: tuple[Tensor, Tensor]) -> None:
        self.progress("Training", self.global_step, self.steps)
        features, masks = batch
        answers = self.decoder(features).max(1).indices.byte()
        self._val_counts += confusion(masks.cpu().numpy(), answers.cpu().numpy())

    def on_validation_epoch_end(self) -> None:
        score = selection_score(self._val_counts)
        self._val_counts.fill(0)
        self._record(score)
        if score is not None and score >= self._best_score:
            self._best_score, self.best_step = score, self.global_step
            self._best_state = copy.deepcopy(self.decoder.state_dict())

    def finish(self) -> None:
        """Leaves the decoder at its best step, or at its last if val had no say."""
        if self._losses:
            self._record(None)
        if self._best_state is not None:
            self.decoder.load_state_dict(self._best_state)
        self.progress("Training", self.steps, self.steps)

    def _record(self, score: float | None) -> None:
        self.history.append(
            Validation(step=self.global_step, train_loss=fmean(self._losses), val_score=score)
        )
        self._losses.clear()


def fit(module: FineTuning, train: CachedViews, val: CachedViews, device: torch.device) -> None:
    on_gpu = device.type == "cuda"
    part_size = module.batch_size
    if module.decoder.cpu_batch_size and not on_gpu:
        part_size = math.gcd(part_size, module.decoder.cpu_batch_size)
    parts = module.batch_size // part_size
    interval = math.ceil(module.steps / module.settings.validations)
    with quiet_libraries():
        trainer = lightning.Trainer(
            accelerator=device.type,
            devices=1,
            # Otherwise Lightning takes any SLURM or MPI job that it finds itself in for a distributed run.
            plugins=[LightningEnvironment()],
            precision="16-mixed" if on_gpu else "32-true",
            max_epochs=1,
            accumulate_grad_batches=parts,
            val_check_interval=interval * parts,
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        val_loader = DataLoader(val, BATCH_SIZE)
        ctrl_c_handler = signal.getsignal(signal.SIGINT)
        try:
            trainer.fit(module, DataLoader(train, part_size), val_loader if len(val) else [])
            if len(val) and module.steps % interval:
                trainer.validate(module, val_loader, verbose=False)
        except SIGTERMException:
            # Left alone, it ends the process with status 0, as if a model had been made.
            raise SystemExit(128 + signal.SIGTERM) from None
        except SystemExit as exit_request:
            # Lightning answers Ctrl+C by ignoring further ones and exiting; the caller should see it instead.
            if isinstance(exit_request.__context__, KeyboardInterrupt):
                signal.signal(signal.SIGINT, ctrl_c_handler)
                raise KeyboardInterrupt from None
            raise
    module.finish()
