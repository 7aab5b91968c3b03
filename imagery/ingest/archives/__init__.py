"""Zip and tar archives, read where they lie. Nothing is unpacked, so no name in one can choose a path.

An archive counts as a folder: `flight.tar/day 1/a.tif` is the path of a file in it.
"""

from imagery.ingest.archives.listing import ARCHIVE_SUFFIXES, Archive, is_archive_name, open_archive
from imagery.ingest.archives.members import Member

__all__ = ["ARCHIVE_SUFFIXES", "Archive", "Member", "is_archive_name", "open_archive"]
