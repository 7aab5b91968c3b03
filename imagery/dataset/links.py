"""A training set inside a project: a dataset folder whose pictures lie elsewhere in that project."""

import gzip
import json
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

from consensus.errors import DebrislabError
from imagery.files.atomic import write_whole

LINKS = "links.json.gz"
SHARED = "datasets/shared"
MAX_LINKS_BYTES = 500 * 10**6
_TARGET = re.compile(rf"(tiles|{SHARED})/[0-9a-f]{{2}}/[0-9a-f]{{64}}\.png")
"""No other path is followed, so a folder from elsewhere leads to nothing else on the disk."""


class DamagedLinks(DebrislabError):
    pass


def write_links(folder: Path, links: Mapping[str, str]) -> None:
    """`links` gives, for a path in the folder, the path in the project that holds its bytes."""
    write_whole(folder / LINKS, gzip.compress(json.dumps(links, sort_keys=True).encode(), mtime=0))


def read_links(folder: Path) -> dict[str, str]:
    """An ordinary dataset folder has none."""
    damaged = DamagedLinks(f"{folder / LINKS} is damaged. Copy it back from a backup.")
    try:
        with gzip.open(folder / LINKS) as file:
            links = dict(json.loads(file.read(MAX_LINKS_BYTES)))
        if not all(isinstance(name, str) and _TARGET.fullmatch(target) for name, target in links.items()):
            raise damaged
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, EOFError, zlib.error, ValueError, TypeError, RecursionError) as error:
        raise damaged from error
    return links


def linked_files(folder: Path) -> dict[str, Path]:
    """Where the files are that `folder` does not hold itself. It lies two folders deep in its project."""
    project = Path(os.path.abspath(folder)).parent.parent  # noqa: PTH100 (`resolve` would follow a link out)
    return {
        name: project / target for name, target in read_links(folder).items() if not (folder / name).exists()
    }
