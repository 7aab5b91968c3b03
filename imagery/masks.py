"""Mask images: which values or colours a file holds, and where. Datasets and label imports read them here."""

import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from consensus.classes import DEBRIS_CLASSES, MASK_VALUES, NO_DATA, NO_DEBRIS, Flags, Mask
from consensus.errors import DebrislabError
from imagery.images import MAX_PIXELS, load_image, subject_of
from imagery.mask_depths import stored_values

Colour = tuple[int, int, int]

# No data is not a grey, which a mask of 0, 128 and 255 would be taken for.
CLASS_COLOURS: dict[int, Colour] = {
    NO_DEBRIS: (0, 0, 0),
    **{debris.value: debris.colour for debris in DEBRIS_CLASSES},
    NO_DATA: (96, 112, 128),
}
GREY_STEP, TRANSPARENT = 0x010101, 1 << 24
"""Among colour codes, which are 0xRRGGBB."""
CLASS_OF_CODE = {value * GREY_STEP: value for value in MASK_VALUES} | {
    int.from_bytes(colour): value for value, colour in CLASS_COLOURS.items()
}
"""A palette of these colours is read by them, since programs that shrink a PNG renumber its palette."""
MAX_KINDS = 256
FINISHED_NOTE = "Finished"
"""The PNG text of a complete tile's mask, where an empty one could pass for a frame that nobody opened."""
NO_DATA_NOTE = "NoData"
"""A text in the PNG that names the value or colour of no data, which its pixels alone may leave in doubt."""


@dataclass(frozen=True)
class Coded:
    """A number for each pixel, and those that occur where the image has data."""

    codes: NDArray[np.integer]
    present: list[int]

    def as_mask(self, classes: Mapping[int, int | None]) -> Mask:
        mask = np.full(self.codes.shape, NO_DEBRIS, np.uint8)
        for code, value in classes.items():
            if value:
                mask[self.codes == code] = value
        return mask

    def as_greys(self) -> "Coded | None":
        """From colours to the values that were saved as them. None unless all are grey."""
        if any(code % GREY_STEP for code in self.present):
            return None
        return Coded(self.codes // GREY_STEP, [code // GREY_STEP for code in self.present])


def open_mask(
    source: Path | bytes, max_pixels: int = MAX_PIXELS, check_size: Callable[[int, int], None] | None = None
) -> Image.Image:
    """The one way from a mask's file to its pixels. The arguments are `load_image`'s."""
    image, no_data = stored_values(source, max_pixels, check_size)
    image = image or load_image(source, max_pixels, check_size)
    if no_data is not None:
        image.info[NO_DATA_NOTE] = str(no_data)
    if image.format == "JPEG":
        raise DebrislabError(
            f"{subject_of(source)} is a JPEG, whose compression changes class values. Save masks as PNG."
        )
    return image


def values_of(image: Image.Image, valid: Flags) -> Coded:
    """Of one channel, or a palette's indices. White is 255, as in a 0/255 file: it names no class."""
    values = np.asarray(image.convert("L") if image.mode == "1" else image)
    if values.dtype.kind == "f":
        values = np.where(valid, values, 0)
        if not (np.abs(values) < 2**31).all() or (values != values.round()).any():
            raise DebrislabError("It holds fractions, like a map of probabilities. Save the classes instead.")
        values = values.astype(np.int32)
    return _coded(np.atleast_3d(values)[..., 0], valid)


def colours_of(image: Image.Image, valid: Flags, *, ignore_alpha: bool = False) -> Coded:
    try:
        rgba = np.asarray(image.convert("RGBA"))
    except ValueError as error:
        raise DebrislabError(f"Its colours ({image.mode}) are not RGB. Save it as an RGB PNG.") from error
    codes = rgba.view(">u4")[..., 0] >> 8
    if not ignore_alpha:
        codes[rgba[..., 3] == 0] = TRANSPARENT
    return _coded(codes, valid)


def _coded(codes: NDArray[np.integer], valid: Flags) -> Coded:
    flat = codes.ravel() if valid.all() else codes[valid]
    present = np.union1d(flat[:1], flat[1:][flat[1:] != flat[:-1]])  # One of each run is enough to sort.
    if len(present) > MAX_KINDS:
        raise DebrislabError(
            f"It has {len(present):,} colours or values, so it is a photo, or was smoothed or resized. "
            "Give only masks, with one flat colour for each class."
        )
    return Coded(codes, present.tolist())


def colour_name(colour: Iterable[int]) -> str:
    return "#" + bytes(colour).hex()


def name_of_colour(code: int) -> str:
    return "transparent" if code == TRANSPARENT else colour_name(code.to_bytes(3))


def in_colours(mask: Mask, colours: Mapping[int, Colour]) -> Image.Image:
    """An image whose palette indices are the mask's values."""
    palette = np.zeros((256, 3), np.uint8)
    palette[list(colours)] = list(colours.values())
    image = Image.fromarray(mask)
    image.putpalette(palette.tobytes())
    return image


def encode_mask(mask: Mask) -> bytes:
    """A PNG of one 8-bit channel."""
    return encode_png(Image.fromarray(mask), str(NO_DATA) if (mask == NO_DATA).any() else None)


def encode_png(image: Image.Image, no_data: str | None = None, *, finished: bool = False) -> bytes:
    buffer, notes = io.BytesIO(), PngInfo()
    if no_data:
        notes.add_text(NO_DATA_NOTE, no_data)
    if finished:
        notes.add_text(FINISHED_NOTE, "yes")
    image.save(buffer, "PNG", pnginfo=notes)
    return buffer.getvalue()
