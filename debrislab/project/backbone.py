"""The backbone, as a project's settings name it."""

from dataclasses import dataclass
from pathlib import Path

from training.backbones.weights import (
    BACKBONE_NAMES,
    backbone_for_published,
    check_backbone,
    published_present,
    weights_present,
)


def backbone_setting(backbone: str) -> str:
    """A folder is made absolute, as later commands run from elsewhere."""
    check_backbone(backbone)
    return backbone if backbone in BACKBONE_NAMES else str(Path(backbone).expanduser().resolve())


@dataclass(frozen=True)
class Downloads:
    """What is on this computer."""

    has_weights: bool
    has_published: bool
    backbone_of_published: str


def downloads_for(backbone: str) -> Downloads:
    clipseg = backbone_for_published(backbone)
    return Downloads(weights_present(backbone), published_present(clipseg), clipseg)


def backbone_choices(current: str) -> list[str]:
    return list(dict.fromkeys([*BACKBONE_NAMES, current]))
