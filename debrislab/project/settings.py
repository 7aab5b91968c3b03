"""debrislab.toml."""

import io
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, ValidationError, field_validator
from tomlkit.exceptions import TOMLKitError

from consensus.disputes import HoldSettings
from consensus.errors import DebrislabError, Outdated
from consensus.rules import DEFAULT_RULE, RULES
from db.schema.project_record import Rules
from imagery.files.atomic import write_whole
from imagery.files.text_files import decode_text
from imagery.files.versions import require_known_format
from training.backbones.weights import BACKBONE_NAMES
from training.settings import TrainingSettings

FORMAT_VERSION = 1
MAX_ANNOTATORS = 15
_HOLD = HoldSettings()


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class LabelingSettings(_Table):
    annotators_per_tile: int = Field(
        default=3, ge=1, le=MAX_ANNOTATORS, description="People who answer each tile"
    )
    rule: str = Field(default=DEFAULT_RULE, description=f"How masks are merged: {', '.join(RULES)}")
    hold_tolerance_px: int = Field(
        default=_HOLD.tolerance_px, ge=0, le=10, description="Outlines this close are not disputed"
    )
    hold_share_of_debris: float = Field(
        default=_HOLD.share_of_debris,
        ge=0,
        le=1,
        description="Hold a tile if more of its debris is disputed ...",
    )
    hold_share_of_tile: float = Field(
        default=_HOLD.share_of_tile, ge=0, le=1, description="... and more than this share of the whole tile"
    )

    @field_validator("rule")
    @classmethod
    def _known_rule(cls, rule: str) -> str:
        if rule not in RULES:
            raise ValueError(f"choose one of: {', '.join(RULES)}")
        return rule

    @classmethod
    def of(cls, rules: Rules) -> Self:
        hold = {f"hold_{name}": value for name, value in asdict(rules.hold).items()}
        return cls(annotators_per_tile=rules.annotators_per_tile, rule=rules.rule, **hold)

    def as_rules(self) -> Rules:
        hold = HoldSettings(self.hold_tolerance_px, self.hold_share_of_debris, self.hold_share_of_tile)
        return Rules(self.annotators_per_tile, self.rule, hold)


class RoundSettings(_Table):
    tiles: int = Field(default=200, ge=1, le=100_000, description="Tiles in a round")
    pool_sample: int = Field(
        default=400,
        ge=0,
        le=20_000,
        description="The likeliest pool tiles, which a new model looks at in full",
    )
    first_model_min_dice: float = Field(
        default=0.2, ge=0, le=1, description="A first model pre-labels only above this Dice"
    )
    live_model: bool = Field(
        default=True, description="Fit a ridge as tiles are finished, and weigh each retrain against one"
    )


class GoldSettings(_Table):
    rate: float = Field(default=0.05, ge=0, le=0.5, description="Gold tiles mixed in for each real one")
    practice_tiles: int = Field(
        default=3, ge=0, le=20, description="Gold tiles that a newcomer starts each stage with"
    )


class DatasetSettings(_Table):
    title: str = Field(default="", max_length=300, description="Heads the datasheet of every export")
    licence: str = Field(default="", max_length=2000, description="Such as CC BY 4.0")
    citation: str = Field(default="", max_length=5000, description="How to cite it, as text or BibTeX")
    imagery_credit: str = Field(default="", max_length=2000, description="Whose imagery, and on what terms")


class ServerSettings(_Table):
    imagery_folder: str = Field(default="imagery", description="Where leads pick imagery from in the browser")
    public_url: str = Field(
        default="", description="The address that teammates use, if behind a proxy or tunnel"
    )

    @field_validator("public_url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        if not url:
            return url
        remedy = "give an address such as https://debris.example.org or http://field-laptop:8501"
        try:
            # Spelled as a browser spells it: lower case, punycode, no default port.
            address = urlsplit(str(HttpUrl(url.strip())))
        except ValidationError:
            raise ValueError(remedy) from None
        if address.query or address.fragment or address.username or "%" in address.path:
            raise ValueError(remedy)
        return address.geturl().rstrip("/") + "/"


class ProjectSettings(_Table):
    format_version: int = FORMAT_VERSION
    labeling: LabelingSettings = LabelingSettings()
    rounds: RoundSettings = RoundSettings()
    gold: GoldSettings = GoldSettings()
    dataset: DatasetSettings = DatasetSettings()
    server: ServerSettings = ServerSettings()
    training: TrainingSettings = TrainingSettings()


Changes = Mapping[str, Mapping[str, Any]]
"""New values by table and key."""


def read_settings(path: Path) -> ProjectSettings:
    if not (document := _parse(path)):
        # Defaults in its place would change which tiles are complete.
        raise DebrislabError(
            f"{path.name} is empty. Put back a copy, or for the defaults write in it: format_version = 1"
        )
    settings = _validated(document)
    backbone = settings.training.backbone
    if backbone.lower() in BACKBONE_NAMES:
        backbone = backbone.lower()
    elif not backbone.startswith("~"):
        # A relative folder means the same wherever the command is run from.
        backbone = str(path.parent / backbone)
    training = settings.training.model_copy(update={"backbone": backbone})
    return settings.model_copy(update={"training": training})


def create_settings(path: Path, changes: Changes) -> ProjectSettings:
    """Writes every setting with its meaning, so that the file documents itself."""
    settings = _validated({table: dict(values) for table, values in changes.items()})
    document = tomlkit.document().add("format_version", tomlkit.item(FORMAT_VERSION))
    for name, values in settings:
        if isinstance(values, BaseModel):
            table = tomlkit.table()
            for key, value in values.model_dump(mode="json").items():
                meaning = type(values).model_fields[key].description or ""
                if value is None:
                    table.add(tomlkit.comment(f"{key}: {meaning}"))
                else:
                    table.add(key, tomlkit.item(value).comment(meaning))
            document.add(name, table)
    write_whole(path, tomlkit.dumps(document).encode())
    return settings


def change_settings(path: Path, changes: Changes, seen: Changes) -> None:
    """Keeps the rest of the file, comments included, as the user left it."""
    document, today = _parse(path), read_settings(path).model_dump() if seen else {}
    for table, values in seen.items():
        for key, value in values.items():
            if today[table][key] != value:
                raise Outdated(
                    f"The setting {table}.{key} was changed from {value} to {today[table][key]} meanwhile. "
                    "Nothing was overwritten. Look at it again."
                )
    for table, values in changes.items():
        document.setdefault(table, tomlkit.table()).update(values)
    _validated(document)
    write_whole(path, tomlkit.dumps(document).encode())


def _parse(path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(io.StringIO(decode_text(path.read_bytes()), newline=None).read())
    except TOMLKitError as error:
        raise DebrislabError(
            f"{path.name} is not valid TOML: {error}. Text goes in straight quotes, and a Windows path "
            "in single ones: 'D:\\imagery'."
        ) from None


def _validated(document: Mapping[str, Any]) -> ProjectSettings:
    values = document.unwrap() if isinstance(document, tomlkit.TOMLDocument) else document
    if isinstance(version := values.get("format_version"), int):
        require_known_format(version, FORMAT_VERSION, "This project")
    try:
        return ProjectSettings.model_validate(values)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))} = {fault['input']!r}: "
            + ("there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        ]
        raise DebrislabError(f"Bad setting. {'; '.join(faults).replace('Value error, ', '')}.") from None
