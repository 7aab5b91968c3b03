"""A folder as a zip archive whose bytes depend on its files alone."""

import shutil
import zipfile
from pathlib import Path

from imagery.files.atomic import whole_file
from imagery.files.disk_space import require_room
from imagery.progress import Progress

UNIX, READABLE_FILE = 3, 0o100644 << 16


def zip_folder(folder: Path, target: Path, progress: Progress) -> None:
    """The folder's content lies at the archive's top, where CVAT looks for it."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    require_room(target, sum((folder / name).stat().st_size for name in names))
    with whole_file(target) as partial, zipfile.ZipFile(partial, "w") as archive:
        for done, name in enumerate(names):
            progress("Packing the archive", done, len(names))
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = UNIX, READABLE_FILE
            entry.file_size = (folder / name).stat().st_size
            entry.compress_type = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            with (folder / name).open("rb") as source, archive.open(entry, "w") as packed:
                shutil.copyfileobj(source, packed)
