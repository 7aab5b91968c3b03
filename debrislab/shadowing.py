"""Our packages have common names, and Python prefers a file of that name beside the user's script."""

import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("consensus", "db", "imagery", "training")


def require_own_packages() -> None:
    for name in PACKAGES:
        spec = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve() != _own_file(name):
            found = Path(spec.origin)
            theirs = found.parent if spec.submodule_search_locations else found
            raise ImportError(
                f"{theirs} hides debrislab's own package '{name}'. Rename it, for example to "
                f"my_{theirs.name}, or move it out of {theirs.parent}. Then start Python again.",
                name=name,
                path=spec.origin,
            )


def _own_file(name: str) -> Path:
    return (Path(__file__).parents[1] / name / "__init__.py").resolve()
