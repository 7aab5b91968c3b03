import pytest

from consensus.errors import DebrislabError
from consensus.volumes import parse_depths


@pytest.mark.parametrize(
    "low", ["low=0.1-0.3", " LOW = .1 \N{EN DASH} 0.30 m", "low=0,1-0,3", "low=0.1m to 0.3m"]
)
def test_depths_are_read_as_people_type_them(low):
    assert parse_depths([low, "high=1-2"]) == {"low": (0.1, 0.3), "high": (1, 2)}


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["low=1-2"], "one depth for each of low and high"),
        (["low=1", "high=1", "trees=1"], "and no other"),
        (["low=1", "low=2"], "given twice"),
        (["low=2-1", "high=1"], "the least first"),
        (["low=30-90", "high=1"], "Give metres"),
        (["low=1-2ft", "high=1"], "is not a depth"),
        (["low=-1", "high=nan"], "is not a depth"),
    ],
)
def test_a_depth_that_is_unclear_is_refused(texts, cause):
    with pytest.raises(DebrislabError, match=cause):
        parse_depths(texts)
