"""How the exported labels were made, and how well people agreed on them."""

from collections.abc import Iterator, Mapping, Sequence

from consensus.agreement_intervals import (
    Agreement,
    dice_agreement,
    mask_agreement,
    unanimous_shares,
    vote_agreement,
)
from consensus.intervals import TOO_FEW_PLACES
from consensus.overlap import Overlap
from db.engines.store import Session
from db.review.answers import tile_answers
from db.schema.vocabulary import TileState
from db.statistics.overlaps import painted_tiles
from db.tiles.lookups import blocks_by_tile, tile_ids_by_name
from db.tiles.records import get_tile
from debrislab.messages.counting import counted
from debrislab.transfer.datasheet.markdown import bullets, share, table
from debrislab.transfer.datasheet.tally import Tally, independent_votes

MEASURES = (
    "Krippendorff's alpha of the votes, debris or none",
    "Krippendorff's ordinal alpha of the pixels",
    "Dice of any debris, between two painters",
    "Unanimous pixels, of all",
    "Unanimous pixels, of those that anyone called debris",
)
TOO_FEW = "not measurable"


def describe_agreement(session: Session, tally: Tally) -> Iterator[str]:
    overlaps = {tile.tile_id: tile.overlap for tile in painted_tiles(session)}
    exported, blocks = set(tally.tile_ids), blocks_by_tile(session, list(TileState))
    held = [tile_id for tile_id in tile_ids_by_name(session, [TileState.HELD]) if tile_id not in exported]
    columns = {"these tiles": _figures(tally.tile_ids, tally.votes, overlaps, blocks)}
    if held:
        votes = [independent_votes(tile_answers(session, get_tile(session, tile_id))) for tile_id in held]
        title = f"with the {counted(len(held), 'held tile')} left out of this export"
        columns[title] = _figures(tally.tile_ids + held, tally.votes + votes, overlaps, blocks)
    yield table(("between people's own answers", *columns), zip(MEASURES, *columns.values(), strict=True))
    yield (
        "Brackets give 95% intervals over places, which are blocks of ground or source pictures. Figures of "
        "pixels cover the tiles that two or more people painted, without no data."
        + (" Leaving held tiles out flatters a team: the last column does not." if held else "")
    )


def _figures(
    tile_ids: Sequence[int],
    votes: Sequence[Sequence[bool]],
    of: Mapping[int, Overlap],
    blocks: Mapping[int, str],
) -> list[str]:
    painted = [tile_id for tile_id in tile_ids if tile_id in of]
    overlaps, places = [of[tile_id] for tile_id in painted], [blocks[tile_id] for tile_id in painted]
    of_votes = vote_agreement(votes, [blocks[tile_id] for tile_id in tile_ids])
    agreements = of_votes, mask_agreement(overlaps, places), dice_agreement(overlaps, places)
    shares = unanimous_shares(overlaps)
    return [*map(_with_interval, agreements), *(TOO_FEW if one is None else f"{one:.1%}" for one in shares)]


def _with_interval(agreement: Agreement | None) -> str:
    if agreement is None:
        return TOO_FEW
    interval = "{:.2f} to {:.2f}".format(*agreement.interval) if agreement.interval else TOO_FEW_PLACES
    return f"{agreement.value:.2f} ({interval}), on {counted(agreement.tiles, 'tile')}"


def describe_review(tally: Tally) -> Iterator[str]:
    hold, tiles = tally.hold, len(tally.tile_ids)
    yield (
        f"A tile is held for a lead if over {100 * hold.share_of_debris:g}% of its debris and "
        f"{100 * hold.share_of_tile:g}% of its area are disputed, with outlines within {hold.tolerance_px} "
        "px taken to agree, or if someone flags it. A lead may settle any tile, with a mask that replaces "
        f"the rule's. Of the {counted(tiles, 'tile')} here:"
    )
    yield bullets(
        [
            f"Disputed enough to be held: {share(tally.contested, tiles)}",
            f"Settled by a lead: {share(tally.settled, tiles)}",
            f"Still held, and given as merged: {share(tally.held, tiles)}",
            f"Imported as final: {share(tally.imported_final, tiles)}",
        ]
    )


def describe_prelabels(tally: Tally) -> Iterator[str]:
    masks, led = tally.painted.total() + tally.imported.total(), tally.painted[True] + tally.imported[True]
    yield f"Of people's {counted(masks, 'mask')}, {share(led, masks)} began from a model's pre-label."
    kinds = {
        "Painted in debrislab, over a pre-label": tally.painted[True],
        "Painted in debrislab, from blank": tally.painted[False],
        "Imported after the tile's pre-label had been exported, and counted as begun from it": (
            tally.imported[True]
        ),
        "Imported otherwise; how these began is not known": tally.imported[False],
    }
    if masks:
        yield bullets(f"{kind}: {count:,}" for kind, count in kinds.items() if count)
    yield "debrislab offers no pre-label on a val or test tile."
