"""The datasheet's sections. No clock is read, so the same labels and settings give the same bytes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from consensus.classes import DEBRIS_CLASSES, NO_DATA, NO_DEBRIS
from consensus.rules import rule_named
from db.engines.store import Session
from db.schema.project_record import project_record
from db.schema.vocabulary import Split
from debrislab.labeling.guidelines import guideline_text
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.transfer.datasheet import markdown, quality
from debrislab.transfer.datasheet.sources import describe_sources
from debrislab.transfer.datasheet.tally import OfSplit, Tally
from debrislab.transfer.naming import WITHHELD, Naming
from imagery.label_formats.paper import AUTHORS

DATASHEET = "README.md"
CLASSES = {NO_DEBRIS: "no debris", **{one.value: one.name.lower() for one in DEBRIS_CLASSES}}
FILES = (
    ("`tiles.csv`", "Each tile's event, flight, split and label, its CRS, and its bounds in that CRS"),
    ("`images/`", "The tiles, north up if georeferenced, and transparent where there is no data"),
    ("`masks/`", "The final labels: 0 no debris, 1 low density, 2 high density, 255 no data"),
    ("`annotators/`", "Each person's own masks"),
    ("`prompts/`", "The images with all but one class blurred and darkened, as visual prompts"),
    ("`dataset.json`", "The settings, counts and content hash"),
)


@dataclass
class Datasheet:
    project: OpenProject
    session: Session
    naming: Naming
    tally: Tally
    rule: str
    left_out: str
    content_hash: str | None = None
    """Of a dataset folder. Other formats have none."""
    notes: list[str] = field(default_factory=list)
    """For whoever exports it, once it is written."""

    def write(self, folder: Path) -> None:
        sections = {
            "Licence and citation": self._terms(),
            "Sources": self._sources(),
            "Counts": self._counts(),
            "Guidelines": self._guidelines(),
            "Annotators and the rule": self._method(),
            "Agreement": quality.describe_agreement(self.session, self.tally),
            "Held and settled": quality.describe_review(self.tally),
            "Pre-labels": quality.describe_prelabels(self.tally),
            **({"Files": iter([markdown.table(("path", "holds"), FILES)])} if self.content_hash else {}),
            "Version": self._version(),
        }
        blocks = list(self._opening())
        for title, section in sections.items():
            blocks += [f"## {title}", *section]
        (folder / DATASHEET).write_bytes(("\n\n".join(blocks) + "\n").encode())

    def _opening(self) -> Iterator[str]:
        flights = self.tally.flights.values()
        events = ", ".join(sorted({self.naming.of_imagery(one.flight.event) for one in flights}))
        title = self.project.settings.dataset.title.strip() or f"Storm debris labels: {events}"
        yield f"# {markdown.text(title)}"
        tiles = counted(len(self.tally.tile_ids), "tile")
        yield f"{tiles} of aerial imagery, with storm debris of low and high density marked pixel by pixel."

    def _terms(self) -> Iterator[str]:
        terms = self.project.settings.dataset
        licence, citation = terms.licence.strip(), terms.citation.strip()
        yield f"Licence: {markdown.text(licence) or 'none is stated. Ask the makers before reusing this.'}"
        yield from ("Cite it as:", markdown.verbatim(citation)) if citation else ("No citation is stated.",)
        if self.tally.of_the_paper:
            yield (
                f"The images and labels of {counted(self.tally.of_the_paper, 'tile')} are from the dataset "
                f"of {AUTHORS} (arXiv 2504.12542; NHERI DesignSafe, PRJ-6029), whose terms apply to them."
            )

    def _sources(self) -> Iterator[str]:
        if credit := markdown.text(self.project.settings.dataset.imagery_credit):
            yield f"Imagery: {credit}"
        yield from describe_sources(self.project, self.tally, self.naming)

    def _counts(self) -> Iterator[str]:
        shown = (split for split in Split if split is not Split.NEITHER or split in self.tally.splits)
        splits = {split.value: self.tally.splits[split] for split in shown}
        whole = OfSplit()
        for one in splits.values():
            whole.tiles, whole.positive = whole.tiles + one.tiles, whole.positive + one.positive
            whole.tiles_with.update(one.tiles_with)
            whole.pixels.update(one.pixels)
        splits["all"] = whole
        debris = [one.value for one in DEBRIS_CLASSES]
        yield markdown.table(
            ("tiles", "in all", "positive", "negative", *(f"with {CLASSES[value]}" for value in debris)),
            (
                [name, *(f"{count:,}" for count in (one.tiles, one.positive, one.tiles - one.positive))]
                + [f"{one.tiles_with[value]:,}" for value in debris]
                for name, one in splits.items()
            ),
        )
        classes = CLASSES | {NO_DATA: "no data"}
        yield markdown.table(
            ("pixels", *classes.values()),
            (
                [name, *(markdown.share(one.pixels[value], one.pixels.total()) for value in classes)]
                for name, one in splits.items()
            ),
        )
        yield (
            f"{self.left_out} Tiles may have been chosen by a lead or a model, so these shares are no "
            "estimate of the debris on the ground."
        )

    def _guidelines(self) -> Iterator[str]:
        own = project_record(self.session).guidelines
        text, withheld = self.naming.withheld_from(own) if own else (guideline_text(self.project), 0)
        if withheld:
            self.notes.append(
                f"{DATASHEET} quotes the guidelines with {WITHHELD} for {counted(withheld, 'word')} that "
                "could name someone. Read them before you publish."
            )
        yield "As they stood at this export. Imported labels may have followed others."
        yield markdown.quoted(text)
        yield markdown.bullets(f"**{one.name}.** {one.definition}" for one in DEBRIS_CLASSES)

    def _method(self) -> Iterator[str]:
        people = len(self.tally.people)
        shown = "their names" if self.naming.names else "pseudonyms, which stay the same in later exports"
        yield (
            f"{counted(people, 'annotator')} answered these tiles. Where files say whose a mask is, they use "
            f"{shown}. In debrislab, people vote on whether a tile holds debris and paint it if anyone says "
            "so, without seeing each other's answers."
        )
        answers = sorted(self.tally.by_answers.items())
        yield markdown.table(("answered by", "tiles"), ([f"{by}", f"{tiles:,}"] for by, tiles in answers))
        yield (
            f"Masks are merged by the rule `{self.rule}`, with no debris as 0, low density as 1 and high "
            f"as 2. {rule_named(self.rule).meaning}"
        )

    def _version(self) -> Iterator[str]:
        yield f"Exported by debrislab {version('debrislab')}."
        if self.content_hash:
            yield f"The SHA-256 of its rows, images, masks and prompts is `{self.content_hash}`."
