"""The README.md of an export: what it holds, where that came from, and how far it can be trusted."""

from debrislab.transfer.datasheet.tally import Tally
from debrislab.transfer.datasheet.text import DATASHEET, Datasheet

__all__ = ["DATASHEET", "Datasheet", "Tally"]
