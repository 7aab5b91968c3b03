"""Training a model, and using one. Torch is loaded when it is first needed."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from PIL import Image
from pydantic import Field, ValidationError

from consensus.classes import Mask
from consensus.errors import DebrislabError
from debrislab.api.calling import PathLike, ShowProgress, as_array, as_path, public, reporting
from debrislab.project.backbone import backbone_setting
from imagery.images import MAX_PIXELS, Picture, picture_of, read_picture
from training.backbones.weights import fetch_weights
from training.model_card import HISTORY_FILE, ModelCard, read_card, read_history
from training.settings import MAX_DEVICES, BadSetting, Device, Preset, TrainingSettings

if TYPE_CHECKING:
    from training.scoring.predict import Predictor

log = logging.getLogger(__name__)


class Model:
    """A model folder, as `train` and `load_model` return it."""

    def __init__(self, folder: Path, device: Device = "auto") -> None:
        self.folder, self.device = folder.resolve(), device
        self.card: ModelCard = read_card(folder)
        """What it was trained on, how, and its scores on val."""

    def __repr__(self) -> str:
        return f"Model({str(self.folder)!r})"

    @cached_property
    def _predictor(self) -> "Predictor":
        from training.compute import Compute
        from training.scoring.predict import Predictor

        return Predictor(self.folder, cached=False, compute=Compute.choose(self.device))

    @public
    def predict(self, pixels: Any) -> Mask:
        """The mask of one tile: 0 for no debris, 1 for low density, 2 for high, 255 where it is transparent.

        `pixels` is a path, a Pillow image or a (height, width, 3) array of 0 to 255. It should show about as
        much ground as the training tiles did, `card.tile_meters`; `make_map` takes larger imagery.
        """
        picture = _as_picture(pixels)
        return next(self._predictor.masks([picture]))

    @public
    def evaluate(
        self,
        dataset: PathLike,
        *,
        split: Literal["train", "val", "test"] | None = None,
        progress: ShowProgress = None,
    ) -> dict[str, Any]:
        """Its scores on a dataset's test split, or on val if there is none, as in `evaluate --json`."""
        from training.scoring.evaluate import evaluate_model

        with reporting(progress) as show:
            return evaluate_model(self.folder, as_path(dataset), split, device=self.device, progress=show)

    @public
    def export(self, out: PathLike, *, progress: ShowProgress = None) -> None:
        """Writes a CLIPSeg model as a new folder that plain transformers loads."""
        from training.backbones.exporting import export_model

        with reporting(progress) as show:
            export_model(self.folder, as_path(out), show)


@public
def load_model(folder: PathLike, *, device: Device = "auto") -> Model:
    """The model in a folder that `train` or a project's retrain has made.

    `device` is where it runs. "auto" takes a GPU if one works.
    """
    return Model(as_path(folder), device)


@public
def train(
    dataset: PathLike,
    out: PathLike,
    *,
    backbone: PathLike = "clipseg",
    preset: Preset = "quick",
    epochs: Annotated[int, Field(ge=1, le=100_000)] | None = None,
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0,
    devices: Annotated[int, Field(ge=1, le=MAX_DEVICES)] = 1,
    device: Device = "auto",
    settings: Mapping[str, Any] | None = None,
    progress: ShowProgress = None,
) -> Model:
    """Fine-tunes a model on a dataset folder, and saves it in the new folder `out`.

    `backbone` is "clipseg", "dinov2" or a folder of transformers weights; the first two are downloaded once.
    `settings` are any others of docs/training.md, by name. If the run is cut short, the same call goes on
    from there.
    """
    options = {"backbone": str(backbone), "preset": preset, "epochs": epochs, "seed": seed}
    chosen = _settings(options | {"devices": devices, "device": device}, settings or {})
    work_dir = Path(f"{as_path(out).resolve()}.unfinished")
    if read_history(work_dir):
        log.info(
            "Found an unfinished run in %s. If its dataset and options were these, it goes on.", work_dir
        )
    with reporting(progress) as show:
        fetch_weights(chosen.backbone, progress=show)
        from training.fitting.train import train_model

        try:
            train_model(as_path(dataset), as_path(out), chosen, progress=show, work_dir=work_dir)
        except BadSetting as error:
            error.reword(f"{error} A setting is given as `settings={{NAME: VALUE}}`.")
            raise
    with suppress(OSError):
        (work_dir / HISTORY_FILE).unlink()
        work_dir.rmdir()
    return Model(as_path(out), chosen.device)


def _settings(options: Mapping[str, Any], named: Mapping[str, Any]) -> TrainingSettings:
    fields = TrainingSettings.model_fields
    for name in named:
        if name not in fields:
            raise BadSetting(f"There is no setting {name!r}. The settings are {', '.join(fields)}.")
        if name in options and options[name] not in (fields[name].default, named[name]):
            raise BadSetting(f"{name} is given as {options[name]} and as {named[name]}. Give one of them.")
    try:
        settings = TrainingSettings.model_validate({**options, **named})
    except ValidationError as error:
        fault = error.errors()[0]
        subject = (
            f"{fault['loc'][0]} can't be {named.get(str(fault['loc'][0]))!r:.200}: " if fault["loc"] else ""
        )
        raise BadSetting(f"{subject}{fault['msg'].removeprefix('Value error, ')}.") from None
    return settings.model_copy(update={"backbone": backbone_setting(settings.backbone)})


def _as_picture(pixels: Any) -> Picture:
    if isinstance(pixels, str | Path):
        return read_picture(as_path(pixels))
    image = pixels if isinstance(pixels, Image.Image) else _as_image(as_array(pixels, "pixels"))
    if not 0 < image.width * image.height <= MAX_PIXELS:
        raise DebrislabError(f"A tile has 1 to {MAX_PIXELS:,} pixels. Use `make_map` for larger imagery.")
    return picture_of(image, "The image")


def _as_image(array: np.ndarray[Any, Any]) -> Image.Image:
    if array.ndim != 3 or array.shape[2] != 3:
        bands_first = " Bands come last: `pixels.transpose(1, 2, 0)`." * (array.shape[:1] == (3,))
        raise DebrislabError(
            f"`pixels` has the shape {array.shape}. Give a path, a Pillow image or a (height, width, 3) "
            f"array.{bands_first}"
        )
    if array.dtype.kind not in "iu" or ((array < 0) | (array > 255)).any():
        raise DebrislabError(
            f"`pixels` holds {array.dtype} values that are not whole numbers of 0 to 255, and nothing says "
            "which of them is white. Scale them to that range, then use `.astype('uint8')`."
        )
    return Image.fromarray(array.astype(np.uint8))
