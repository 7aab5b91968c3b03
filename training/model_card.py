"""The JSON half of a model folder: what the model was trained on, how, and how well it does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter

from consensus.errors import DebrislabError
from consensus.intervals import Interval
from imagery.files.atomic import write_whole
from imagery.files.versions import parse_versioned
from training.backbones.weights import BaseWeights
from training.settings import TrainingSettings

FORMAT_VERSION = 2
"""2 has trained blocks, ridges and another way to resize, which a reader of 1 would get wrong."""
CARD_FILE = "model.json"
DECODER_FILE = "decoder.safetensors"
BLOCKS_FILE = "blocks.safetensors"
HISTORY_FILE = "history.json"

Head = Literal["decoder", "ridge"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Scores(Record):
    """Pooled over all pixels, but for the paper's figure. A Dice is None where the truth lacks its class."""

    dice_debris: float | None
    dice_low: float | None
    dice_high: float | None
    false_alarm_rate: float | None
    """Share of pixels marked on negative tiles."""
    paper_per_image_dice: float | None
    """The paper's convention, over positive tiles: each tile's mean Dice of all three classes, averaged."""


Intervals = dict[str, Interval | None]
"""Of 95%, by the name of the score. None where too few places bear on it."""


class Assessment(Record):
    tiles: int
    scores: Scores
    intervals: Intervals


class DatasetSummary(Record):
    content_hash: str
    train_tiles: int
    """Those that were drawn, up to the step that was kept."""
    train_positives: int
    val_tiles: int
    val_positives: int


class Validation(Record):
    step: int
    train_loss: float
    """The mean since the validation before."""
    val_score: float | None
    """What the best step is chosen by: pooled Dice, averaged over the two debris classes."""


class Weighing(Record):
    """A ridge against the fine-tuned decoder, by pooled Dice for any debris."""

    cross_validated: bool
    """Over the ground blocks of train and val, with clear tiles weighted as a ridge does. Else on val."""
    tiles: int
    positives: int
    ridge_dice: float
    decoder_dice: float
    kept: Head

    @property
    def kept_dice(self) -> float:
        return self.ridge_dice if self.kept == "ridge" else self.decoder_dice

    def __str__(self) -> str:
        how = "by cross-validation on" if self.cross_validated else "on val, which has"
        why = ", as that is too close to tell" * (self.kept_dice < self.decoder_dice)
        return (
            f"A ridge scored Dice {self.ridge_dice:.3f} and the fine-tuned decoder {self.decoder_dice:.3f}, "
            f"{how} {self.tiles:,} tiles ({self.positives:,} with debris). The {self.kept} was kept{why}."
        )


History = TypeAdapter(tuple[Validation, ...])


class ModelCard(Record):
    format_version: int = FORMAT_VERSION
    settings: TrainingSettings
    base_weights: BaseWeights
    head: Head = "decoder"
    weighing: Weighing | None = None
    started_from: str | None = None
    """The name of the model folder whose decoder was trained further, in place of the base weights'."""
    tile_meters: float | None
    imported: bool = False
    """Trained elsewhere, so it has no dataset, scores or history here."""
    dataset: DatasetSummary | None = None
    val_scores: Scores | None = None
    """None without val tiles."""
    val_intervals: Intervals = {}
    cross_validated: Assessment | None = None
    """Where val was too small to go by: each tile against a head that had not learnt from its block."""
    best_step: int = 0
    history: tuple[Validation, ...] = ()
    notes: tuple[str, ...] = ()
    """Sentences for whoever relies on the model."""

    @property
    def backbone(self) -> str:
        """The backbone's name, also where `settings.backbone` is a folder."""
        return self.base_weights.kind

    @property
    def weight_files(self) -> tuple[str, ...]:
        """Those in its folder."""
        return (DECODER_FILE, BLOCKS_FILE) if self.settings.trained_blocks else (DECODER_FILE,)

    @property
    def val_dice(self) -> float | None:
        """Pooled Dice for any debris on val; None if val held none."""
        return self.val_scores.dice_debris if self.val_scores else None


def write_history(history: Sequence[Validation], work_dir: Path) -> None:
    write_whole(work_dir / HISTORY_FILE, History.dump_json(tuple(history)))


def read_history(work_dir: Path) -> tuple[Validation, ...]:
    """The validations so far of the run that works in `work_dir`; none before it has begun."""
    try:
        return History.validate_json((work_dir / HISTORY_FILE).read_bytes())
    except (OSError, ValueError):
        return ()


def write_card(card: ModelCard, model_folder: Path) -> None:
    write_whole(model_folder / CARD_FILE, f"{card.model_dump_json(indent=2)}\n".encode())


def read_card(model_folder: Path) -> ModelCard:
    path = model_folder / CARD_FILE
    if not path.is_file():
        raise DebrislabError(
            f"{model_folder} is not a model folder: it has no {CARD_FILE}. "
            "Give a folder that `debrislab train` made."
        )
    try:
        return ModelCard.model_validate(parse_versioned(path.read_bytes(), FORMAT_VERSION, model_folder))
    except (OSError, ValueError) as error:
        raise DebrislabError(
            f"{path} can't be read as a model card. Copy the model again, or retrain."
        ) from error
