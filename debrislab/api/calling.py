"""What all public functions share: checked arguments, errors that name keywords, and progress."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, ParamSpec, TypeVar

import numpy as np
from pydantic import AfterValidator, ConfigDict, ValidationError, validate_call
from tqdm import tqdm

from consensus.errors import DebrislabError
from consensus.volumes import Depths, parse_depths
from imagery.ingest import Bbox, Given, locate
from imagery.ingest.locations import as_typed
from imagery.progress import Progress, silent

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

PathLike = str | Path
Paths = PathLike | Annotated[Iterable[PathLike], AfterValidator(list)]
Names = str | Sequence[str]
GivenDepths = Mapping[str, float | Sequence[float]] | Sequence[str]
Area = str | tuple[float, float, float, float]
"""West, south, east and north, in degrees."""
ShowProgress = Progress | Literal[False] | None
"""A function of (step, done, total); False for none; None for a bar in a notebook or terminal."""

_FLAG = re.compile(r"(?<![^\s(])--([a-z][a-z-]*[a-z])")
_COMMANDS = {"`debrislab init`": "`Project.create`", "`debrislab train`": "`debrislab.train`"}


def public(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    checked: Callable[..., Returned] = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(
        function
    )
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        try:
            by_name = signature.bind(*arguments, **keywords).arguments  # So that an error can name them.
        except TypeError as error:
            names = ", ".join(name for name in signature.parameters if name not in ("self", "cls"))
            raise DebrislabError(f"{function.__qualname__}: {error}. It takes {names}.") from None
        try:
            return checked(**by_name)
        except DebrislabError as error:
            error.reword(_in_keywords(str(error)))
            raise
        except OSError as error:
            raise DebrislabError(
                f"{error}. Check the path, its permissions and the free space on its disk."
            ) from error
        except ValidationError as error:
            if error.title != function.__qualname__:
                raise
            raise DebrislabError(_wrong_argument(error)) from None

    return call


def _wrong_argument(error: ValidationError) -> str:
    first = error.errors()[0]
    name = first["loc"][0]
    said = (fault["msg"] for fault in error.errors() if fault["loc"][0] == name)
    wanted = dict.fromkeys(m[1] for sentence in said if (m := re.match("Input should be (.*)", sentence)))
    return f"`{name}` can't be {first['input']!r:.200}. It should be {', or '.join(wanted)}."


def _in_keywords(message: str) -> str:
    """
    >>> _in_keywords("Leave out --tile-meters, or ingest '--a' under a new name.")
    "Leave out `tile_meters`, or ingest '--a' under a new name."
    """
    for command, name in _COMMANDS.items():
        message = message.replace(command, name)
    return _FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", message)


def as_path(path: PathLike) -> Path:
    return Path(path).expanduser() if str(path).startswith(("~/", "~\\")) else Path(path)


def as_array(value: object, name: str) -> np.ndarray[Any, Any]:
    try:
        return np.asarray(value)
    except ValueError:
        raise DebrislabError(f"`{name}` holds lists of different lengths. Give regular arrays.") from None


def as_list(paths: Paths) -> list[PathLike]:
    if not (listed := [paths] if isinstance(paths, str | Path) else list(paths)):
        raise DebrislabError("The list of paths is empty. Give at least one file or folder.")
    return listed


def as_paths(paths: Paths | None) -> list[Path]:
    return [as_path(path) for path in ([paths] if isinstance(paths, str | Path) else paths or ())]


def as_names(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def as_locations(paths: Paths) -> list[Given]:
    """Only text can be a URL."""
    found = (locate(path) if isinstance(path, str) else path for path in as_list(paths))
    return [as_typed(as_path(location)) if isinstance(location, Path) else location for location in found]


def area_text(area: Area | None) -> str | None:
    return area if area is None or isinstance(area, str) else ",".join(map(str, area))


def as_bbox(area: Area | None) -> Bbox | None:
    return None if (text := area_text(area)) is None else Bbox.parse(text)


@contextmanager
def reporting(progress: ShowProgress) -> Iterator[Progress]:
    is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if progress is not None or not is_watched:
        yield progress or silent
        return
    # As text, which every notebook shows. A widget would need an extension.
    with tqdm(leave=False, unit="", dynamic_ncols=True) as bar:

        def show(step: str, done: int, total: int) -> None:
            if step != bar.desc or done < bar.n:
                bar.set_description_str(step, refresh=False)
                bar.total = total or None
                bar.reset()
            bar.total = total or None
            bar.update(done - bar.n)

        yield show


def as_depths(depth: GivenDepths) -> Depths:
    if isinstance(depth, Mapping):
        depth = [f"{key}={'-'.join(map(str, np.ravel(span)))}" for key, span in depth.items()]
    return parse_depths([depth] if isinstance(depth, str) else depth)
