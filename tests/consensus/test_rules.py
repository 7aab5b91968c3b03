import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from consensus.errors import DebrislabError
from consensus.overlap import overlap_of
from consensus.reliability import learn_reliability
from consensus.rules import RULES, rule_named
from consensus.rules.ceiling_mean import ceiling_mean
from consensus.rules.majority import lower_median

stacks = arrays(
    np.uint8, st.tuples(st.integers(1, 6), st.just(3), st.just(4)), elements=st.sampled_from([0, 1, 2])
)


def one_pixel(answers):
    return np.uint8(answers).reshape(-1, 1, 1)


@pytest.mark.parametrize("answers", list(itertools.product([0, 1, 2], repeat=3)), ids=str)
def test_ceiling_mean_of_three_annotators(answers):
    assert ceiling_mean(one_pixel(answers)).item() == math.ceil(Fraction(sum(answers), 3))


def test_ceiling_mean_leaves_out_an_annotators_no_data():
    assert ceiling_mean(one_pixel([255, 2, 2])).item() == 2
    assert ceiling_mean(one_pixel([255, 0, 0])).item() == 0


def test_ceiling_mean_of_many_annotators_does_not_overflow():
    assert ceiling_mean(one_pixel([2] * 300)).item() == 2


@given(stacks)
def test_lower_median_is_the_lower_middle_answer(masks):
    assert np.array_equal(lower_median(masks), np.sort(masks, axis=0)[(len(masks) - 1) // 2])


@pytest.mark.parametrize("name", RULES)
@given(masks=stacks)
def test_a_rule_stays_within_the_answers_whatever_their_order(name, masks):
    people = range(len(masks))
    reliability = learn_reliability([overlap_of(masks, tuple(people))])
    merged = RULES[name].merge(masks, people, reliability)
    assert (masks.min(axis=0) <= merged).all() and (merged <= masks.max(axis=0)).all()
    assert np.array_equal(merged, RULES[name].merge(masks[::-1], people[::-1], reliability))


def test_an_unknown_rule_names_the_choices():
    with pytest.raises(DebrislabError, match="ceiling-mean"):
        rule_named("mean")


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("value", [0, 1, 2, 255])
@pytest.mark.parametrize("people", [1, 3])
def test_a_rule_keeps_what_all_agree_on_empty_masks_included(name, value, people):
    masks, annotators = np.full((people, 2, 2), value, np.uint8), tuple(range(people))
    reliability = learn_reliability([overlap_of(masks, annotators)])
    assert np.array_equal(RULES[name].merge(masks, annotators, reliability), masks[0])


@pytest.mark.parametrize("name", RULES)
def test_a_rule_leaves_out_one_annotators_no_data(name):
    assert RULES[name].merge(one_pixel([255, 1, 2, 2]), range(4), learn_reliability([])).item() == 2
