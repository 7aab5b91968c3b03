"""Keeps the advice that Lightning and transformers give to developers away from users."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from transformers.utils import logging as transformers_logging

LOGGERS = ("transformers", "pytorch_lightning", "lightning_fabric")


@contextmanager
def quiet_libraries() -> Iterator[None]:
    levels = {logger: logger.level for logger in map(logging.getLogger, LOGGERS)}
    with warnings.catch_warnings(action="ignore"):
        # Its switch for progress bars is also the hub's, and would undo the caller's choice there.
        bar_hook = transformers_logging.set_tqdm_hook(
            lambda factory, args, options: factory(*args, **options | {"disable": True})
        )
        for logger in levels:
            logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)
            transformers_logging.set_tqdm_hook(bar_hook)
