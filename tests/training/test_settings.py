from pathlib import Path

import pytest
from pydantic import ValidationError

from training.settings import TrainingSettings


@pytest.mark.parametrize("name", TrainingSettings.model_fields)
def test_every_setting_is_described_and_documented(name):
    assert TrainingSettings.model_fields[name].description
    assert f"`{name}`" in (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "values",
    [
        {"epoch": 3},
        {"steps": 0},
        {"backbone": ""},
        {"learning_rate": float("nan")},
        {"learning_rate": 1e-5, "final_learning_rate": 1e-4},
        {"blocks": [9, 3]},
        {"pixel_std": [0, 1, 1]},
        {"text_prompts": ["debris", "Debris", "piles"]},
        {"prompt_brightness": 25},
    ],
)
def test_mistakes_are_refused(values):
    with pytest.raises(ValidationError, match=next(iter(values))):
        TrainingSettings(**values)
