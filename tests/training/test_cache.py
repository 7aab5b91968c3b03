import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from consensus.errors import DebrislabError
from imagery.dataset import read_dataset
from imagery.images import Picture
from imagery.progress import silent
from tests.training.scenes import COLOURS, easy_picture, easy_tile, write_tiles
from training.backbones.dinov2 import Dinov2
from training.data.cache import ArrayCache
from training.data.encoding import CachedEncoder, Source, turned
from training.data.samples import summarise
from training.data.views import CachedViews
from training.settings import TrainingSettings

ENTRY = np.arange(1000, dtype=np.float16)
ENTRY_BYTES = 2128


def test_the_longest_unused_entries_make_room(tmp_path):
    cache = ArrayCache(tmp_path, 4 * ENTRY_BYTES)
    for age, key in enumerate("abcd"):
        cache.put(key, ENTRY)
        os.utime(cache._path(key), (age, age))
    cache.get("a")
    cache.put("e", ENTRY)
    assert [key for key in "abcde" if cache.get(key) is not None] == ["a", "d", "e"]
    for key in range(20):
        cache.put(str(key), ENTRY)
        assert sum(path.stat().st_size for path in cache.folder.iterdir()) <= cache.max_bytes


@pytest.mark.parametrize("length", [0, 5, 60, 1000])
def test_a_cut_entry_is_a_miss(length, tmp_path):
    cache = ArrayCache(tmp_path, 10**6)
    cache.put("a", ENTRY)
    os.truncate(cache._path("a"), length)
    assert cache.get("a") is None
    cache.put("a", ENTRY)
    assert np.array_equal(cache.get("a"), ENTRY)


def test_what_a_killed_writer_left_is_removed_and_nothing_else(tmp_path):
    folder = ArrayCache(tmp_path, 1).folder
    files = [folder / ".killed.partial", folder / ".writing.partial", tmp_path / "mine.npy"]
    for path in files:
        path.write_bytes(b"some bytes")
    os.utime(files[0], (0, 0))
    ArrayCache(tmp_path, 1)
    assert [path.exists() for path in files] == [False, True, True]


def test_a_nearly_full_disk_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=10**9))
    cache = ArrayCache(tmp_path, 10**6)
    cache.put("a", ENTRY)
    assert cache.get("a") is None


def test_an_unusable_cache_folder_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DebrislabError, match="DEBRISLAB_CACHE"):
        ArrayCache(tmp_path / "file", 1)


def test_features_are_keyed_by_content_settings_and_weights(tiny_weights, tmp_path):
    def entries_after(picture=0, fingerprint="a", **changes):
        encoder = CachedEncoder(
            Dinov2(tiny_weights["dinov2"], TrainingSettings(**changes)), fingerprint, None
        )
        encoder.features([Source.of(easy_picture(picture))])
        return len(list((tmp_path / "cache").rglob("*.npy")))

    assert [entries_after(), entries_after(seed=3, steps=9)] == [1, 1]
    changes = [
        {"picture": 1},
        {"fingerprint": "b"},
        {"input_size": 32},
        {"blocks": (0, 1, 2)},
        {"pixel_mean": (0.5,) * 3},
        {"pixel_std": (0.5,) * 3},
    ]
    assert [entries_after(**change) for change in changes] == [2, 3, 4, 5, 6, 7]


def test_each_view_keeps_its_mask_on_its_picture(tiny_weights, tmp_path):
    mask = easy_tile(0, shape=(24, 24))[1]
    dataset = write_tiles(tmp_path / "dataset", [("train", COLOURS[mask].astype(np.uint8), mask)])
    [sample] = summarise(read_dataset(dataset).tiles, silent)
    encoder = CachedEncoder(Dinov2(tiny_weights["dinov2"], TrainingSettings()), "", None)
    for features, target in CachedViews([(sample, view) for view in range(8)], encoder, 24).__getitems__(
        range(8)
    ):
        painted = Picture(COLOURS[target.numpy()].astype(np.uint8), np.ones((24, 24), bool))
        torch.testing.assert_close(features, encoder.features([Source.of(painted)])[0])
    assert len({turned(mask, view).tobytes() for view in range(8)}) == 8
