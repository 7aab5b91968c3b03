"""Running the Lightning module to its end."""

import signal
import threading

import pytorch_lightning as lightning
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from pytorch_lightning.strategies import DDPStrategy
from torch.utils.data import DataLoader, Subset

from training.compute import is_out_of_memory
from training.data.views import ImageViews
from training.fitting.devices import Rank
from training.fitting.fine_tuning import FineTuning
from training.quiet import quiet_libraries
from training.settings import BadSetting


class _KnownPlace(LightningEnvironment):
    """Left to itself, Lightning takes any SLURM or MPI job that it finds itself in for a distributed run."""

    def __init__(self, place: Rank) -> None:
        super().__init__()
        self.place = place

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return self.place.local_rank

    def node_rank(self) -> int:
        return self.place.rank // self.place.per_node

    def teardown(self) -> None:
        """Nothing was set up."""


class _AlreadyLaunched(DDPStrategy):
    """With a launcher, even one that has nothing to start, Lightning refuses to run in a notebook."""

    @property
    def launcher(self) -> None:
        return None


class _CallersSigterm(lightning.Callback):
    """Lightning would answer SIGTERM by exiting with status 0, as if a model had been made."""

    def __init__(self) -> None:
        self._handler = signal.getsignal(signal.SIGTERM) or signal.SIG_DFL

    def on_train_start(self, trainer: lightning.Trainer, pl_module: lightning.LightningModule) -> None:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self._handler)
        if trainer.received_sigterm:  # In the moment since Lightning took the signal over.
            signal.raise_signal(signal.SIGTERM)


def fit(run: FineTuning, draws: ImageViews) -> None:
    """Takes the steps that are left, and leaves the learner at its best.

    A batch that the GPU has no room for goes through in parts, whose gradients add up to the same step.
    """
    compute, share = run.compute, len(draws) // run.steps // run.place.processes
    while not run.finished:
        most = compute.gpu_batch_size if compute.on_gpu else run.learner.decoder.cpu_batch_size or share
        part_size = max(size for size in range(1, share + 1) if share % size == 0 and size <= most)
        try:
            run.to(compute.device).end_step()
            if not run.finished:
                with quiet_libraries():
                    _take_steps(run, draws, part_size)
        except RuntimeError as error:
            if run.place.processes > 1 and is_out_of_memory(error):  # The others can't be told to wait.
                raise BadSetting("A GPU ran out of memory. Lower batch_size, or set devices to 1.") from error
            compute.make_room(error, part_size)
            run.train().zero_grad()
    run.keep_best()


def _take_steps(run: FineTuning, draws: ImageViews, part_size: int) -> None:
    place, device, batch_size = run.place, run.compute.device, len(draws) // run.steps
    share = batch_size // place.processes
    left = range(run.step * batch_size, len(draws))
    own_draws = [index for index in left if index // share % place.processes == place.rank]
    trainer = lightning.Trainer(
        accelerator=device.type,
        devices=place.per_node,
        num_nodes=place.processes // place.per_node,
        strategy=_AlreadyLaunched() if place.processes > 1 else "auto",
        plugins=[_KnownPlace(place)],
        callbacks=[_CallersSigterm()],
        use_distributed_sampler=False,
        precision="16-mixed" if device.type == "cuda" else "32-true",
        max_epochs=1,
        accumulate_grad_batches=share // part_size,
        gradient_clip_val=run.learner.largest_gradient,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    ctrl_c_handler = signal.getsignal(signal.SIGINT)
    try:
        trainer.fit(run, DataLoader(Subset(draws, own_draws), part_size))
    except SystemExit as exit_request:
        # Lightning answers Ctrl+C by ignoring further ones and exiting; the caller should see it instead.
        if isinstance(exit_request.__context__, KeyboardInterrupt):
            signal.signal(signal.SIGINT, ctrl_c_handler)
            raise KeyboardInterrupt from None
        raise
