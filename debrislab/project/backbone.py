"""The backbone, as a project's settings name it."""

from pathlib import Path

from training.backbones.weights import BACKBONE_NAMES, check_backbone


def backbone_setting(backbone: str) -> str:
    """A folder is made absolute, as later commands run from elsewhere."""
    check_backbone(backbone)
    return backbone if backbone in BACKBONE_NAMES else str(Path(backbone).expanduser().resolve())
