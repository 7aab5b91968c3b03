"""Reading and writing label files without a project."""

import json
from dataclasses import dataclass

import numpy as np

from consensus.errors import DebrislabError
from imagery.images import Picture
from imagery.label_formats import EXPORTERS, IMPORTERS
from imagery.label_formats.files import label_files
from imagery.label_formats.interface import Footprint, LabelledTile, Reading
from imagery.label_formats.legend import Legend

PLACE = Footprint(1, "Ian", 32617, 400_000, 2_925_000, 50)


@dataclass
class Read:
    labels: list
    masks: list
    problems: list
    notes: dict

    @property
    def mask(self):
        assert not self.problems
        (mask,) = self.masks
        return mask

    @property
    def problem(self):
        (problem,) = self.problems
        return problem


def read(format, path, shape=(4, 6), classes=None, valid=None, **options):
    valid = np.ones(shape, bool) if valid is None else valid
    labels, masks = [], []
    with label_files([path]) as files:
        reading = Reading(files, Legend(classes or {}), **{"places": lambda: [PLACE]} | options)
        for label in IMPORTERS[format].read(reading):
            try:
                if (mask := label.draw(valid)) is not None:
                    masks.append(mask)
                    labels.append(label)
            except DebrislabError as error:
                reading.problems.append(str(error))
    return Read(labels, masks, reading.problems, +reading.notes)


def save_json(folder, content, name="labels.json"):
    (folder / name).write_text(json.dumps(content))
    return folder / name


def write(format, folder, mask, answers=None, name="roof"):
    picture = Picture(np.full((*mask.shape, 3), 90, np.uint8), np.ones(mask.shape, bool))
    folder.mkdir(exist_ok=True)
    EXPORTERS[format].write(folder, [LabelledTile(name, "Ian", "train", picture, mask, answers or {}, PLACE)])
    return folder


def drawing(*rows):
    """A mask from rows of digits, with x for no data."""
    return [[255 if letter == "x" else int(letter) for letter in row] for row in rows]
