"""A copy of a flight's map, to hand to others."""

import shutil
from pathlib import Path

from consensus.errors import DebrislabError
from debrislab.maps.events.results import EventMap
from debrislab.maps.products import SUMMARY_FILE
from debrislab.maps.products.styles import RASTER_STYLE_FILE, leave_raster_style
from debrislab.maps.raster.map_folder import remove_with_sidecars
from imagery.files.disk_space import require_room

COPIED_FILE = ".copied"
"""Names the files of the last copy, which the next one replaces. Whatever else lies there stays."""


def check_copy_target(out: Path) -> None:
    visible = (path for path in out.glob("*") if not path.name.startswith("."))
    if out.is_file() or (any(visible) and not (out / COPIED_FILE).is_file()):
        raise DebrislabError(f"{out} exists and is neither empty nor a map's folder. Give another --out.")


def copy_map(made: EventMap, out: Path) -> Path:
    """While summary.json is in `out`, the other files are whole and of the same map."""
    check_copy_target(out)
    names = made.downloads().keys() - {RASTER_STYLE_FILE}
    files = [made.download(name) for name in sorted(names, key=lambda name: name == SUMMARY_FILE)]
    out.mkdir(parents=True, exist_ok=True)
    require_room(out, sum(path.stat().st_size for path in files))
    (listing := out / COPIED_FILE).touch()
    earlier = listing.read_text(encoding="utf-8").splitlines()
    for name in (SUMMARY_FILE, *earlier):
        remove_with_sidecars(out / Path(name).name)
    listing.write_text("\n".join(path.name for path in files), encoding="utf-8")
    leave_raster_style(out)
    for path in files:
        shutil.copyfile(path, out / path.name)
    return out
