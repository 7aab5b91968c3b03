"""What a user says about an import."""

from dataclasses import dataclass, field, replace
from typing import Self

from consensus.errors import DebrislabError
from db.schema.names import clean_name
from imagery.label_formats import IMPORTERS, Importer


@dataclass(frozen=True)
class ImportOptions:
    """All in JSON's types, so that a job can be given them."""

    annotator: str | None = None
    format: str = "masks"
    as_consensus: bool = False
    classes: dict[str, str] = field(default_factory=dict)
    """From a name, colour or value in the files to what it means."""
    people: dict[str, str] = field(default_factory=dict)
    """From a person's name in the files to their name here."""
    event: str | None = None
    class_field: str | None = None
    dry_run: bool = False
    flight: str | None = None
    ignore_folders: bool = False
    confirm_empty: bool = False
    """Every empty frame was looked at, however unfinished the export seems."""

    @property
    def importer(self) -> Importer:
        if self.format not in IMPORTERS:
            raise DebrislabError(
                f"There is no format {self.format!r}. Choose one of: {', '.join(IMPORTERS)}."
            )
        return IMPORTERS[self.format]

    def checked(self) -> Self:
        """With what the format implies filled in."""
        annotator = self.importer.final_by if self.annotator is None else self.annotator
        if annotator is None and not self.importer.names_people:
            raise DebrislabError("These files do not say who made them. Name the annotator (--annotator).")
        return replace(
            self,
            annotator=None if annotator is None else clean_name(annotator, "annotator"),
            as_consensus=self.as_consensus or self.importer.final_by is not None,
            people={theirs: clean_name(ours, "person") for theirs, ours in self.people.items()},
        )
