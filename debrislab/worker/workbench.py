"""What the chores share: the project, and one loaded encoder."""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from consensus.errors import DebrislabError
from db.schema.tables import Model, Tile
from debrislab.project.opening import OpenProject
from imagery.images import Picture
from training.data.encoding import CachedEncoder, Source
from training.frozen import FrozenEncoder
from training.scoring.predict import Segmenter
from training.settings import TrainingSettings

Kept = TypeVar("Kept")


class Workbench:
    def __init__(self, project: OpenProject) -> None:
        self.project = project
        self.unreadable: dict[int, str] = {}
        """By tile id, why its picture can't be read. Chores pass over these, and go on with the others."""
        self._settings: TrainingSettings | None = None
        self._kept: dict[type, Any] = {}
        self._frozen: FrozenEncoder | None = None
        self._segmenters: dict[bool, tuple[str, Segmenter]] = {}
        """The last of a live model, and of any other."""

    @property
    def frozen(self) -> FrozenEncoder:
        """The project's backbone, untrained. Its weights are loaded when they are first needed."""
        if self._frozen is None or self._settings != self.project.settings.training:
            self._settings, self._kept, self._segmenters = self.project.settings.training, {}, {}
            self._frozen = FrozenEncoder(self._settings, self.project.cache_folder)
        return self._frozen

    @property
    def encoder(self) -> CachedEncoder:
        return self.frozen.encoder

    def segmenter(self, model: Model) -> Segmenter:
        """On `encoder`, unless the model needs another."""
        frozen = self.frozen
        if model.live not in self._segmenters or self._segmenters[model.live][0] != model.folder:
            self._segmenters.pop(model.live, None)  # Its memory goes first.
            self._segmenters[model.live] = model.folder, frozen.segmenter(self.project.folder / model.folder)
        return self._segmenters[model.live][1]

    def kept(self, kind: type[Kept]) -> Kept:
        """A chore's own `kind()`, which lasts as long as the process and its encoder do."""
        _ = self.frozen
        if kind not in self._kept:
            self._kept[kind] = kind()
        return cast(Kept, self._kept[kind])

    def source(self, tile: Tile) -> Source:
        """For `encoder.features`, which reads the picture only if the features are not cached."""
        return Source(tile.content_hash, lambda: self.project.picture(tile))

    def pictures(self, tiles: Iterable[Tile], most: int) -> list[tuple[Tile, Picture]]:
        """The first that can be read. So give `len(unreadable)` tiles more than `most`."""
        read: list[tuple[Tile, Picture]] = []
        for tile in tiles:
            if len(read) < most and tile.id not in self.unreadable:
                try:
                    read.append((tile, self.project.picture(tile)))
                except (DebrislabError, OSError) as error:
                    self.unreadable[tile.id] = f"The picture of tile {tile.name} can't be read. {error}"
        return read

    def forgive_unreadable(self) -> str | None:
        """They are tried again, as a lead may have put them back. Returns the first one's fault."""
        faults, self.unreadable = self.unreadable, {}
        return next(iter(faults.values()), None)
