import json

import numpy as np
import pytest

from consensus.errors import DebrislabError
from consensus.scores import confusion
from imagery.dataset.table import read_table
from tests.training.scenes import easy_tiles, write_tiles
from training.scoring.evaluate import evaluate_model
from training.scoring.paper_table import paper_table
from training.scoring.pooling import as_all_background, score_intervals, score_tiles, selection_score

TENTH_HIGH = [2] + [0] * 9


def counts(truth, answer):
    return confusion(np.uint8(truth), np.uint8(answer))


def test_scores_are_pooled_and_the_papers_is_per_image():
    tiles = [
        counts([1, 1, 2, 0], [1, 2, 2, 0]),
        counts([1, 0], [0, 0]),
        counts([0, 0, 0, 0, 255], [0, 0, 0, 1, 1]),
    ]
    assert score_tiles(tiles).model_dump() == pytest.approx(
        {
            "dice_debris": 6 / 8,
            "dice_low": 2 / 5,
            "dice_high": 2 / 3,
            "false_alarm_rate": 1 / 4,
            "paper_per_image_dice": ((1 + 2 / 3 + 2 / 3) / 3 + (2 / 3 + 0 + 1) / 3) / 2,
        }
    )


def test_the_papers_dice_flatters_an_empty_answer():
    nothing = score_tiles(as_all_background([counts(TENTH_HIGH, [2] * 10)]))
    assert (nothing.dice_debris, nothing.paper_per_image_dice) == (0, pytest.approx(0.65, abs=0.005))


def test_undefined_scores_are_none():
    assert [name for name, score in score_tiles([counts([0], [1])]) if score is not None] == [
        "false_alarm_rate"
    ]
    assert [name for name, score in score_tiles([counts([2], [1])]) if score is None] == [
        "dice_low",
        "false_alarm_rate",
    ]


def test_false_alarms_of_either_class_cost_the_selection_score():
    assert selection_score(counts(TENTH_HIGH, TENTH_HIGH)) == 1
    assert selection_score(counts(TENTH_HIGH, [2] * 10)) == pytest.approx(2 / 11)
    assert selection_score(counts(TENTH_HIGH, [2] + [1] * 9)) == pytest.approx((1 + 2 / 11) / 2)
    assert selection_score(counts([0], [1])) is None


def test_val_is_scored_where_there_is_no_test_split(trained_models, tmp_path):
    dataset = write_tiles(tmp_path / "dataset", easy_tiles(train=1, val=3))
    seen = []
    scores = evaluate_model(trained_models["clipseg"], dataset, progress=lambda *report: seen.append(report))
    assert (scores["split"], scores["tiles"], seen[1]) == ("val", 3, ("Scoring", 3, 3))
    assert json.loads(json.dumps(scores, allow_nan=False)) == scores


@pytest.mark.parametrize(("split", "message"), [(None, "no test or val tiles"), ("tset", "no tset tiles")])
def test_an_empty_split_is_explained(split, message, trained_models, tmp_path):
    with pytest.raises(DebrislabError, match=f"{message}.*: train"):
        evaluate_model(
            trained_models["clipseg"], write_tiles(tmp_path / "dataset", easy_tiles(train=1)), split
        )


def test_the_papers_table_in_both_conventions():
    tiles = [counts([1, 1, 2, 0], [1, 2, 2, 0]), counts([1, 0], [0, 0]), counts([0, 0, 0, 0], [0, 0, 0, 1])]
    table = paper_table([*tiles, counts([255], [0])])

    def figures(subset, convention, *keys):
        return pytest.approx([table[subset][convention][key] for key in keys])

    keys = ("recall_low", "precision_low", "recall_high", "precision_high", "iou_low", "iou")
    assert figures("positive", "pooled", *keys) == [1 / 3, 1, 1, 1 / 2, 1 / 3, (2 / 3 + 1 / 3 + 1 / 2) / 3]
    assert figures("positive", "per_image", *keys) == [1 / 4, 1, 1, 3 / 4, 1 / 4, (2 / 3 + 1 / 2) / 2]
    assert figures("debris_free", "per_image", "dice", "recall_no_debris") == [(6 / 7 + 0 + 1) / 3, 3 / 4]
    assert figures("debris_free", "pooled", "dice", "recall_low") == [(6 / 7 + 0) / 2, None]
    assert paper_table(tiles[:1])["debris_free"] is None


def test_intervals_are_those_of_independent_places():
    tiles = [counts([0], [index % 2]) for index in range(100)] + [counts([1], [1])]
    intervals = score_intervals(tiles, range(101))
    # A share of 0.5 among 100 has a standard error of 0.05.
    assert intervals["false_alarm_rate"] == pytest.approx([0.402, 0.598], abs=0.015)
    assert intervals["dice_debris"] is None, "one tile says nothing of the spread"


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        ("", ["Ian_e4_n8", "Ian_May_e7_n11-2", "Ian_e8_n8"]),
        ("", ["pier_r00_c00", "pier_r03_c12", "roof_r00_c00"]),
        (",Block", ["a,pier", "b,pier", "pier,"]),
        (",west,south,east,north", ["a,200,0,250,50", "b,350,150,400,200", "c,400,0,450,50"]),
        (",west,south,east,north", ["a_r0_c0,-85.1,30,-85.0,30.1", "a_r0_c1,?,,,", "c,-85.1,30,-85.0,30.1"]),
    ],
)
def test_a_table_tells_which_tiles_share_a_place(columns, rows, tmp_path):
    lines = [f"event,split,label,name{columns}", *(f"Ian,test,positive,{row}" for row in rows)]
    (tmp_path / "tiles.csv").write_text("\n".join(lines))
    first, neighbour, other = (row.block for row in read_table(tmp_path / "tiles.csv"))
    assert first == neighbour != other


def test_evaluate_gives_no_interval_for_the_tiles_of_one_place(trained_models, tmp_path):
    dataset = write_tiles(tmp_path / "dataset", easy_tiles(test=10))

    def spread():
        return evaluate_model(trained_models["clipseg"], dataset, before_fine_tuning=False)["intervals"]

    assert spread()["dice_debris"]
    header, *rows = (dataset / "tiles.csv").read_text().splitlines()
    (dataset / "tiles.csv").write_text("\n".join([f"block,{header}", *(f"pier,{row}" for row in rows)]))
    assert not any(spread().values())


def test_scores_by_event_and_before_fine_tuning(trained_models, tmp_path):
    tiles = easy_tiles(test=4)
    tiles[3][2][:2, :5] = 1
    dataset = write_tiles(tmp_path / "dataset", tiles)
    table = dataset / "tiles.csv"
    table.write_text(table.read_text().replace("t3,storm", "t3,other"))
    scores = evaluate_model(trained_models["clipseg"], dataset)
    assert {event: own["tiles"] for event, own in scores["events"].items()} == {"other": 1, "storm": 3}
    assert scores["events"]["other"]["dice_debris"] == 0
    assert scores["events"]["storm"]["dice_debris"] > scores["dice_debris"] > 0.7
    assert scores["before_fine_tuning"]["dice_debris"] < 0.5
    bare = evaluate_model(trained_models["clipseg"], dataset, intervals=False, before_fine_tuning=False)
    assert set(scores) - set(bare) == {"intervals", "before_fine_tuning"}
