import numpy as np
import pytest

from db.schema.vocabulary import Split
from debrislab.rounds.held_out_scores import HeldOutScore
from debrislab.rounds.promotion import Contender, judge
from training.model_card import DatasetSummary, ModelCard, Weighing


def contender(hits, learnt=10, cross_validated=None, places=None):
    """It finds `hits` of the ten pixels of debris in each val tile. None is a tile without debris."""
    counts = [[[90, 0, 0], [0] * 3 if own is None else [10 - own, own, 0], [0] * 3] for own in hits]
    weighing = cross_validated and Weighing(
        cross_validated=True, tiles=50, positives=9, ridge_dice=cross_validated, decoder_dice=0, kept="ridge"
    )
    card = ModelCard.model_construct(
        weighing=weighing,
        dataset=DatasetSummary.model_construct(train_positives=learnt),
    )
    return Contender(1, card, HeldOutScore(Split.VAL, np.array(counts), places or list(range(len(hits)))))


@pytest.mark.parametrize(
    ("new", "current", "reason"),
    [
        (contender([1]), None, "not promoted, as its val Dice of 0.182 is not above the minimum"),
        (contender([2]), None, "promoted, as its val Dice of 0.333 is above the minimum"),
        (contender([None]), None, "not promoted, as no complete val tile has debris"),
        (contender([0], cross_validated=0.3), None, "promoted, as its cross-validated Dice of 0.300"),
        (
            contender([6, 5]),
            [5, 5],
            "not promoted, as val can't tell it from model 1 (Dice 0.710 against 0.667",
        ),
        (contender([4, 5], learnt=20), [5, 5], "promoted, as it has learnt from more of the project's tiles"),
        (contender([1], learnt=20), [1], "not promoted, as val can't tell"),
        (contender([None], learnt=20, cross_validated=0.3), [None], "promoted, as it has learnt from more"),
        (contender([6, 5] * 2), [5] * 4, "promoted, as it beats model 1 on val"),
        (contender([6, 5] * 2, places=[0] * 4), [5] * 4, "not promoted, as val can't tell"),
        (contender([4, 5] * 2, learnt=20), [5] * 4, "not promoted, as it loses to model 1 on val"),
        (contender([1], learnt=20, cross_validated=0.3), [5], "not promoted, as it loses to model 1 on val"),
    ],
)
def test_val_decides_where_it_can_tell_and_else_the_labels_learnt(new, current, reason):
    verdict = judge(new, [contender(current)] if current else [], least_dice=0.2)
    assert verdict.reason.startswith(reason) and verdict.promote is reason.startswith("promoted")


def test_it_must_win_against_the_live_model_too():
    assert not judge(contender([5] * 3), [contender([1, 2, 1]), contender([9, 8, 9])], 0.2).promote
