"""What the editor says on a tile that opens blank."""

from debrislab.labeling.blank_starts import WhyBlank

WHY_BLANK = {
    WhyBlank.PRACTICE: "No pre-label: this one is for practice",
    WhyBlank.SCORING: "No pre-label: this tile checks the model",
    WhyBlank.NO_MODEL: "No pre-label: no model is ready yet",
    WhyBlank.BLANK_PAINTER: "No pre-label: one painter of each tile starts blank",
    WhyBlank.NOT_READY: "No pre-label: the model had not reached this tile",
}
