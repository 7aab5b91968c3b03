"""Files that list imagery: STAC, text files of URLs and mosaic VRTs.

They lead to other files and addresses, so only a `Listing` or a typed `Url` is ever read as one. A job's row
can hold neither, and no search of a folder or an archive makes one.
"""

from imagery.ingest.lists.gathering import Gathered, gather

__all__ = ["Gathered", "gather"]
