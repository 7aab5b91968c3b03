"""Which tiles train a model and which check it."""

import hashlib
from typing import Literal

ONE_VAL_IN = 5


def train_or_val(split_key: str) -> Literal["train", "val"]:
    """80% train and 20% val; the same for a key on every machine and in every release."""
    number = int.from_bytes(hashlib.sha256(split_key.encode()).digest()[:8])
    return "val" if number % ONE_VAL_IN == 0 else "train"
