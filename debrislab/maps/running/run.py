"""From a model and imagery to a map's folder."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from consensus.errors import DebrislabError
from consensus.volumes import Depths
from debrislab.maps.products import (
    PRODUCT_FILES,
    SUMMARY_FILE,
    MapFacts,
    ZoneChoice,
    read_zones,
    write_products,
)
from debrislab.maps.products.facts import without_folders
from debrislab.maps.products.styles import leave_raster_style
from debrislab.maps.products.topics import Topic, topic_files
from debrislab.maps.products.zone_results import zone_tables
from debrislab.maps.raster.assembly import Assembly, ScoredBlock
from debrislab.maps.raster.blocks import Block, FinishedBlocks
from debrislab.maps.raster.debris_raster import RASTER_FILE, write_debris_raster
from debrislab.maps.raster.manifest import Manifest
from debrislab.maps.raster.map_folder import check_out, claimed, publishing, settle_precision
from debrislab.maps.raster.planning import PlannedBlock, coverage_of, plan_blocks
from debrislab.maps.roads.lines import read_roads
from debrislab.maps.roads.pictures import imagery_of
from debrislab.maps.roads.topic import RoadTopic
from debrislab.maps.running.cluster import WAITING, Cluster, connected
from debrislab.maps.running.local import ThisProcess
from debrislab.maps.running.model import MapModel
from imagery.ingest import BandOrder, Bbox, Given, Location, Source, check_one_moment, open_sources
from imagery.layers import LayerFile
from imagery.progress import Progress, silent
from training.backbones.weights import fetch_base_weights
from training.settings import Device

MAPPING = "Mapping tiles"

Revise = Callable[[FinishedBlocks, MapFacts], tuple[FinishedBlocks, MapFacts]]
"""Changes the model's blocks, and what is said of them, before the map's files are written."""


@dataclass(frozen=True)
class MapOptions:
    tile_meters: float | None = None
    """In place of the model's own."""
    bbox: Bbox | None = None
    crs: str | None = None
    zones: ZoneChoice = field(default_factory=ZoneChoice)
    scheduler: str | None = None
    overwrite: bool = False
    date: datetime.date | None = None
    one_flight: bool = False
    bands: BandOrder | None = None
    device: Device = "auto"
    depths: Depths = field(default_factory=dict)
    roads: LayerFile | None = None
    roads_layer: str | None = None
    since: Topic | None = None
    """Says what changed since an earlier map."""


@dataclass(frozen=True)
class MapResult:
    blocks: FinishedBlocks
    facts: MapFacts
    failures: tuple[str, ...]
    """One message for each file that is missing from the map, wholly or in part."""
    summary: dict[str, Any]
    """As in summary.json."""


def make_map(
    model_folder: Path,
    imagery: Sequence[Source | Given],
    out: Path,
    options: MapOptions = MapOptions(),
    progress: Progress = silent,
    *,
    failures: Sequence[str] = (),
    revise: Revise | None = None,
    epsg: int | None = None,
    warn: Callable[[str], None] = lambda remark: None,
    note: Callable[[str], None] = lambda remark: None,
) -> MapResult:
    """Scores the blocks that `out` lacks, then writes all of the map's files anew.

    `failures` tell of files that the caller had to leave out. A bad file among `imagery` joins them.
    Files must show one moment; sources alone are taken to, as they are a flight's.
    `warn` gets the failures and notes that are known before the long work; the result has them all.
    `note` hears of trouble with a GPU or a worker, which is no part of the map.
    """
    model = MapModel.read(model_folder)
    tile_meters = model.tile_meters(options.tile_meters)
    check_out(out)
    zones = read_zones(options.zones)
    roads = options.roads and read_roads(options.roads, options.roads_layer)
    locations = [one for one in imagery if not isinstance(one, Source)]
    passed_over: list[str] = []
    places: list[Location] = [one.path for one in imagery if isinstance(one, Source)]
    sources, problems = open_sources(
        locations,
        crs=options.crs,
        bbox=options.bbox,
        tile_meters=tile_meters,
        date=options.date,
        bands=options.bands,
        note=passed_over.append,
        met=places.extend,
        progress=progress,
    )
    sources += [one for one in imagery if isinstance(one, Source)]
    problems += failures
    coverage = coverage_of(
        sources, tile_meters, problems, most_tile_pixels=model.most_tile_pixels, bbox=options.bbox, epsg=epsg
    )
    plan = plan_blocks(coverage) if coverage else {}
    if not (coverage and plan):
        raise _nothing_to_map(problems)
    if locations and not options.one_flight:
        check_one_moment(
            coverage.layout.tiles, coverage.sources, command="map", bbox=options.bbox, progress=progress
        )
    notes = [*model.notes(tile_meters), *without_folders(passed_over, places)]
    for remark in (*notes, *problems):
        warn(remark)
    with claimed(out, Manifest.of(coverage, plan, model.fingerprint), overwrite=options.overwrite) as blocks:
        assembly = Assembly(blocks, plan)
        if assembly.to_score():
            with _scorer(model, options, note, progress) as scorer:
                precision = settle_precision(out, scorer.precisions(), overwrite=options.overwrite)
                assembly = Assembly(blocks, plan)  # Blocks of another precision are gone now.
                with closing(scorer.scores(model, coverage, assembly.to_score(), precision)) as scores:
                    _assemble(assembly, scores, plan, progress)
        problems += assembly.damage()
        if not list(blocks):
            raise _nothing_to_map(problems)
        facts = MapFacts(
            title=out.resolve().name,
            model=model.folder.name,
            scores=model.scores,
            sources=sorted(source.path.name for source in coverage.sources),
            notes=notes,
            depths=options.depths,
            dates=sorted({source.date for source in coverage.sources if source.date}),
            failures=without_folders(problems, places),
        )
        if revise:
            blocks, facts = revise(blocks, facts)
        leave_raster_style(out)
        replaced = (
            RASTER_FILE,
            *PRODUCT_FILES,
            *zone_tables(out / SUMMARY_FILE),
            *topic_files(out / SUMMARY_FILE),
        )
        asked = {"roads": roads and RoadTopic(roads, imagery_of(coverage)), "change": options.since}
        topics = {key: topic for key, topic in asked.items() if topic}
        with publishing(out, replaced, last=SUMMARY_FILE) as staging:
            write_debris_raster(blocks, staging / RASTER_FILE, progress)
            summary = write_products(blocks, staging, facts, zones, progress, topics)
    return MapResult(blocks, facts, tuple(problems), summary)


def _nothing_to_map(problems: Sequence[str]) -> DebrislabError:
    reasons = problems or ["The imagery holds only no-data here. Check the files, and any --bbox."]
    return DebrislabError("\n".join(["Nothing could be mapped.", *reasons]))


def _scorer(
    model: MapModel, options: MapOptions, note: Callable[[str], None], progress: Progress
) -> AbstractContextManager[ThisProcess | Cluster]:
    if options.scheduler is not None:
        return connected(options.scheduler, options.device, note, progress)
    fetch_base_weights(model.card.base_weights, progress)
    return nullcontext(ThisProcess(options.device, note))


def _assemble(
    assembly: Assembly,
    scores: Iterator[ScoredBlock | None],
    plan: Mapping[Block, PlannedBlock],
    progress: Progress,
) -> None:
    total = sum(planned.tiles for planned in plan.values())
    done = total - sum(plan[block].tiles for block in assembly.to_score())
    progress(MAPPING, done, total)
    for scored in scores:
        if scored is None:
            progress(WAITING, done, total)
        else:
            assembly.add(scored)
            done += plan[scored.block].tiles
            progress(MAPPING, done, total)
