import numpy as np
import pytest

from consensus.estimates import Estimate, Population, Range, estimate_totals, gaps_in, next_draws
from consensus.sampling import chances_for, pick

TILE_M2 = 2500


class Survey:
    """Tiles whose debris is known, of which people label only those that are drawn."""

    def __init__(self, truth, seed, count=None):
        self.truth, self.random, self.draws = truth, np.random.default_rng(seed), []
        self.ids = np.arange(1, (count or len(truth)) + 1)
        self.finished, self.excluded = np.zeros((2, len(truth) + 1), bool)

    @property
    def tiles(self):
        return Population(self.ids, self.finished[self.ids])

    def draw(self, count, predicted=None, label=True):
        predicted = np.zeros(len(self.truth)) if predicted is None else predicted
        new = next_draws(self.tiles, self.draws, predicted[self.ids - 1], count, self.random)
        self.draws += new
        picked = np.concatenate([draw.picked for draw in new])
        self.finished[picked] |= label
        return picked

    def estimate(self, strips_m2=0):
        m2 = self.truth[self.ids - 1] * (self.finished & ~self.excluded)[self.ids, None]
        return estimate_totals(self.tiles, self.draws, m2, self.excluded[self.ids], TILE_M2, strips_m2)


def scattered(count, share=0.15, seed=0):
    random = np.random.default_rng(seed)
    return (random.random((count, 1)) < share) * random.gamma(1, [150, 60], (count, 2))


TRUTH = scattered(1200)
ROUGH_MODEL = np.random.default_rng(1).gamma(1, TRUTH.sum(axis=1) + 8)


def test_each_tile_is_picked_as_often_as_its_chance():
    chances, random = chances_for(np.array([0, 0, 1, 4, 25, 900.0]), 3), np.random.default_rng(0)
    picks = np.array([pick(chances, random) for _ in range(4000)])
    assert picks.shape == (4000, 3) and chances[-1] == 1 and chances.min() > 0.1
    assert np.bincount(picks.ravel()) / 4000 == pytest.approx(chances, abs=0.025)


def plain(survey):
    survey.draw(120)


def misled(survey):
    survey.draw(120, 1 / (1 + TRUTH.sum(axis=1)))


def enlarged_by_a_model_that_learnt_the_sample(survey):
    survey.draw(60, ROUGH_MODEL)
    survey.draw(60, np.where(survey.finished[1:], 100 * TRUTH.sum(axis=1), ROUGH_MODEL))


def positives_labelled_before_between_and_after(survey):
    heaviest = np.argsort(-TRUTH.sum(axis=1)) + 1
    survey.finished[heaviest[:20]] = True
    survey.draw(60, ROUGH_MODEL)
    survey.finished[heaviest[20:40]] = True
    survey.draw(60)
    survey.finished[heaviest[40:60]] = True


def imagery_added(survey):
    survey.ids = survey.ids[:500]
    survey.draw(60, ROUGH_MODEL)
    survey.ids = np.arange(1, len(TRUTH) + 1)
    assert survey.estimate() is None
    survey.draw(120, ROUGH_MODEL)


def imagery_removed(survey):
    survey.draw(160, ROUGH_MODEL)
    survey.ids = survey.ids[300:]


def labels_taken_back(survey):
    survey.finished[1:301] = True
    survey.draw(80, ROUGH_MODEL)
    survey.finished[1:301] = False
    assert survey.estimate() is None
    survey.draw(60, ROUGH_MODEL)


def a_quarter_under_cloud(survey):
    survey.excluded[survey.draw(160, ROUGH_MODEL)] = True
    survey.excluded[301:] = False
    assert survey.estimate().unseen_share == pytest.approx(0.25, abs=0.17)
    return TRUTH[300:]


@pytest.mark.parametrize(
    "history",
    [
        plain,
        misled,
        enlarged_by_a_model_that_learnt_the_sample,
        positives_labelled_before_between_and_after,
        imagery_added,
        imagery_removed,
        labels_taken_back,
        a_quarter_under_cloud,
    ],
)
def test_the_estimate_is_unbiased_and_its_range_holds_the_truth(history):
    found = []
    for seed in range(250):
        seen = history(survey := Survey(TRUTH, seed))
        total = (TRUTH[survey.ids - 1] if seen is None else seen).sum()
        debris = survey.estimate().debris_m2
        found.append([debris.value / total, debris.lower <= total <= debris.upper, debris.half_width / total])
    ratios, covered, widths = np.array(found).T
    assert abs(ratios.mean() - 1) < 3 * ratios.std() / 250**0.5
    assert covered.mean() >= 0.92 and np.median(widths) < 0.75


@pytest.mark.parametrize(("tiles", "strips", "drawn"), [(1200, 300, 120), (100, 40, 100)])
def test_strips_that_nobody_can_label_are_in_the_total_and_its_range(tiles, strips, drawn):
    found = []
    for seed in range(250):
        survey = Survey(scattered(tiles, seed=seed), seed)
        shown = survey.random.uniform(0, 0.5, strips)
        total = survey.truth.sum() + shown @ scattered(strips, seed=seed + 1000).sum(axis=1)
        survey.draw(drawn)
        debris = survey.estimate(shown.sum() * TILE_M2).debris_m2
        found.append([debris.value / total, debris.lower <= total <= debris.upper])
    ratios, covered = np.array(found).T
    assert abs(ratios.mean() - 1) < 3 * ratios.std() / 250**0.5 and covered.mean() >= 0.94


def test_an_unfinished_tile_leaves_no_figure_but_a_later_draw_leaves_the_earlier_one():
    survey = Survey(TRUTH, 0)
    first = survey.draw(100, label=False)
    survey.finished[first[1:]] = True
    assert survey.estimate() is None and gaps_in(survey.tiles, survey.draws).unfinished == first[:1]
    survey.finished[first] = True
    before, second = survey.estimate(), survey.draw(100, label=False)
    assert survey.estimate() == before and not set(first) & set(second)
    survey.finished[second] = True
    assert survey.estimate().tiles == 200


def test_a_sample_without_debris_does_not_claim_that_there_is_none():
    survey = Survey(0 * TRUTH, 0)
    survey.draw(100)
    debris = survey.estimate().debris_m2
    assert (debris.value, debris.lower) == (0, 0) and debris.upper > 0.03 * 1100 * TILE_M2


@pytest.mark.parametrize("draws", [[], [30], [30, 2000]])
def test_a_flight_that_is_all_labelled_has_an_exact_total(draws):
    survey = Survey(TRUTH, 0)
    for count in draws:
        survey.draw(count)
    survey.finished[:] = True
    assert list(vars(survey.estimate().high_m2).values()) == pytest.approx([TRUTH[:, 1].sum()] * 3)


def test_rounded_classes_add_up_and_their_ranges_only_widen():
    low, high = Range(1_640, 1_210, 3_100), Range(7_570, 5_001, 12_001)
    rounded = Estimate(200, Range(9_210, 6_900, 13_400), low, high, 0).rounded()
    assert (rounded.low_m2, rounded.high_m2) == (Range(2000, 1000, 4000), Range(8000, 5000, 13_000))
    assert rounded.debris_m2 == Range(10_000, 6000, 14_000)
    assert Range(803.4, 803.4, 803.4).rounded(1) == Range(803, 803, 803)
