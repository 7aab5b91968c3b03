"""Downloads from the Hugging Face hub, into its usual cache.

The hub's client can't be stopped while a connection stalls, nor from its own progress bar. So it runs in a
process of its own, which is this module: REPO REVISION CACHE CHOICES [PATTERN...].
"""

import json
import math
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import constants
from huggingface_hub.utils.tqdm import tqdm

from imagery.progress import Progress

TIMEOUT_SECONDS = 10
POLL_SECONDS = 0.2
CHUNK_BYTES = 2**18
"""The client's own 10 MB would show no progress for minutes on a slow link."""


class HubFailure(Exception):
    """Its text is the reason, in one line."""


def cached_file(repo: str, name: str, revision: str | None = None) -> Path | None:
    path = huggingface_hub.try_to_load_from_cache(repo, name, revision=revision)
    return Path(path) if isinstance(path, str) else None


def download(
    repo: str,
    revision: str | None,
    choices: Sequence[str],
    patterns: Sequence[str],
    what: str,
    progress: Progress,
) -> Path:
    """Takes the files that match `patterns`, then the first of `choices` that is there. Returns their folder.

    That one comes last, so a download that was cut short never looks complete.
    """
    cache, step = Path(constants.HF_HUB_CACHE), f"Downloading {what}, in MB"
    words = [repo, revision or "main", str(cache), ",".join(choices), *patterns]
    told: dict[str, Any] = {"done": 0, "total": 0, "writing": False, "error": "the download broke off"}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:

        def listen() -> None:
            for line in process.stdout or ():
                with suppress(ValueError, TypeError):  # The client may print too.
                    told.update(json.loads(line))

        listener = threading.Thread(target=listen)
        listener.start()
        try:
            while listener.is_alive():
                progress(step, told["done"] // 10**6, math.ceil(told["total"] / 10**6))
                listener.join(POLL_SECONDS)
        except BaseException:
            process.kill()
            listener.join()
            if told["writing"]:  # Or it may be waiting for another download of the same file.
                _remove_unfinished(cache, repo)
            raise
    if "folder" not in told:
        raise HubFailure(told["error"])
    return Path(told["folder"])


def _remove_unfinished(cache: Path, repo: str) -> None:
    """The client never takes them up again."""
    for path in cache.glob(f"models--{repo.replace('/', '--')}/blobs/*.incomplete"):
        with suppress(OSError):
            path.unlink()


def _tell(**news: object) -> None:
    """Raises once nobody listens, which ends the download of a job that was killed."""
    print(json.dumps(news), flush=True)


class _Bar(tqdm):
    """A file can have two, for the bytes received and for those written. The further one is told."""

    furthest = 0

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._counted, self._size, _Bar.furthest = 0, options.get("total") or 0, 0
        self.update(0)

    def update(self, n: int = 1) -> None:
        self._counted += n
        _Bar.furthest = max(_Bar.furthest, self._counted)
        _tell(done=min(_Bar.furthest, self._size), total=self._size, writing=True)


def _fetch(repo: str, revision: str, cache: str, choices: str, *patterns: str) -> Path:
    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.DOWNLOAD_CHUNK_SIZE = CHUNK_BYTES
    # Asked first, as it reports a dead network without retrying.
    info = huggingface_hub.model_info(repo, revision=revision, timeout=TIMEOUT_SECONDS)
    offered = [file.rfilename for file in info.siblings or ()]
    names = [name for name in offered if any(fnmatch(name, pattern) for pattern in patterns)]
    names += [name for name in choices.split(",") if name in offered][:1] or choices.split(",")[:1]
    for name in names:
        path = huggingface_hub.hf_hub_download(
            repo, name, revision=revision, cache_dir=cache, tqdm_class=_Bar
        )
        _tell(writing=False)
    return Path(path).parent


if __name__ == "__main__":
    try:
        _tell(folder=str(_fetch(*sys.argv[1:])))
    except Exception as error:  # The client raises its own errors, its HTTP library's and the disk's.
        _tell(error=str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__)
