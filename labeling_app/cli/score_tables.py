"""What `evaluate` prints without --json."""

from typing import Any

from labeling_app.cli.console import say, say_table

Scores = dict[str, Any]

HEADLINES = {
    "dice_debris": "Dice, any debris",
    "dice_low": "Dice, low density",
    "dice_high": "Dice, high density",
    "false_alarm_rate": "Marked on negative tiles",
    "paper_per_image_dice": "The paper's per-image Dice",
}
CONVENTIONS = {"pooled": "Pooled over pixels", "per_image": "Per image, as in the paper"}
PAPER_ROWS = (
    ("positive", "dice", "Positive: Dice, all classes"),
    ("positive", "iou", "Positive: IoU, all classes"),
    ("positive", "recall_low", "Positive: recall, low"),
    ("positive", "recall_high", "Positive: recall, high"),
    ("positive", "precision_low", "Positive: precision, low"),
    ("positive", "precision_high", "Positive: precision, high"),
    ("debris_free", "dice", "Debris-free: Dice"),
    ("debris_free", "iou", "Debris-free: IoU"),
    ("debris_free", "recall_no_debris", "Debris-free: recall, none"),
)
RIVALS = ("Not tuned", "All background")


def say_scores(scores: Scores) -> None:
    answers = (scores, scores["before_fine_tuning"], scores["all_background"])
    rows = [
        (name, _with_interval(scores, key), *(figure(rival[key]) for rival in answers[1:]))
        for key, name in HEADLINES.items()
    ]
    say_table((f"{scores['tiles']:,} {scores['split']} tiles", "Model (95% interval)", *RIVALS), rows)
    if scores["split"] != "test":
        say(f"The {scores['split']} tiles helped to make the model, so it may score lower on other ground.")
    for convention, title in CONVENTIONS.items():
        rows = [
            (name, *(figure(answer["table"][subset][convention][key]) for answer in answers))
            for subset, key, name in PAPER_ROWS
            if scores["table"][subset]
        ]
        say("")
        say_table((title, "Model", *RIVALS), rows)
    if len(scores["events"]) > 1:
        keys = ("dice_debris", "false_alarm_rate")
        rows = [
            (event, f"{own['tiles']:,}", *(_with_interval(own, key) for key in keys))
            for event, own in scores["events"].items()
        ]
        say("")
        say_table(("Event", "Tiles", *(HEADLINES[key] for key in keys)), rows)


def figure(score: float | None) -> str:
    return "undefined" if score is None else f"{score:.3f}"


def _with_interval(scores: Scores, key: str) -> str:
    interval = scores["intervals"][key]
    spread = "{:.3f}-{:.3f}".format(*interval) if interval else "too few places"
    return figure(scores[key]) + f" ({spread})" * (scores[key] is not None)
