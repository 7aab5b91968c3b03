import numpy as np
import pytest

from debrislab.search.index_file import ABSENT, ROWS_AT_ONCE, IndexFile

KEYS = np.random.default_rng(0).integers(2**64, size=ROWS_AT_ONCE + 9, dtype=np.uint64)
LOOKS = np.random.default_rng(1).uniform(-1, 1, (len(KEYS), 2, 8)).astype(np.float32)


@pytest.fixture
def file(tmp_path):
    file = IndexFile(tmp_path / "index" / "looks.bin")
    file.add("one", KEYS[:-4], LOOKS[:-4])
    return file


def held(file):
    with file.open() as view:
        rows = view.rows_of(KEYS)
        found = np.flatnonzero(rows != ABSENT)
        assert view.looks(rows[found]).ravel() == pytest.approx(LOOKS[found].ravel(), abs=0.004)
        assert sum(map(len, view.all_looks())) == len(found)
        return found.tolist()


def test_a_record_cut_short_is_unseen_and_then_written_over(file):
    file.path.write_bytes(file.path.read_bytes()[:-3])
    assert held(file) == list(range(len(KEYS) - 5))
    with file.open() as earlier:
        file.add("one", KEYS[-5:], LOOKS[-5:])
        assert len(earlier.keys) == len(KEYS) - 5
    assert held(file) == list(range(len(KEYS)))


def test_another_encoder_starts_it_anew(file):
    file.add("another", KEYS[-2:], LOOKS[-2:])
    assert held(file) == [len(KEYS) - 2, len(KEYS) - 1]


@pytest.mark.parametrize("damage", [b"", b"\0" * 5000, b'{"shape": [0, 0]}\n123'])
def test_a_damaged_file_is_an_empty_one(file, damage):
    file.path.write_bytes(damage)
    assert held(file) == []
    file.add("one", KEYS[:1], LOOKS[:1])
    assert held(file) == [0]


def test_pictures_that_are_gone_can_be_dropped(file):
    file.keep_only(KEYS[[1, ROWS_AT_ONCE + 1, -1]])
    assert held(file) == [1, ROWS_AT_ONCE + 1]
