"""Tiles and dataset images: RGB pixels, and which of them hold data."""

import hashlib
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from consensus.classes import Flags, Pixels
from consensus.errors import DebrislabError
from imagery.files.png import encode_png

MAX_PIXELS = 4096 * 4096
"""Of one tile or mask: sixteen times the largest tile that ingest cuts."""
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")


@dataclass(frozen=True)
class Picture:
    pixels: Pixels
    valid: Flags


def subject_of(source: Path | bytes) -> str:
    """How a message begins. Whoever holds a file's bytes knows its name, and puts that in front."""
    return str(source) if isinstance(source, Path) else "It"


def too_large(it: str, max_pixels: int) -> DebrislabError:
    return DebrislabError(
        f"{it} has over {max_pixels:,} pixels, the limit for a tile or mask. Cut it up first."
    )


@contextmanager
def _opened(source: Path | bytes, max_pixels: int = MAX_PIXELS) -> Iterator[Image.Image]:
    """Not yet decoded, and refused if it is far larger than a tile."""
    it = subject_of(source)
    try:
        file = source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
        with file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")  # Of large sizes and odd tags.
            image = Image.open(file, formats=FORMATS)
            if image.width * image.height > max_pixels:
                raise too_large(it, max_pixels)
            yield image
    except Image.DecompressionBombError as error:
        raise too_large(it, max_pixels) from error
    except FileNotFoundError as error:
        raise DebrislabError(f"{it} does not exist. Put the file back.") from error
    except UnidentifiedImageError as error:
        raise DebrislabError(f"{it} is not an image. Save it as PNG.") from error
    except (OSError, SyntaxError, ValueError, TypeError) as error:
        raise DebrislabError(f"{it} cannot be read ({error}). Replace it with a whole copy.") from error


def load_image(
    source: Path | bytes, max_pixels: int = MAX_PIXELS, check_size: Callable[[int, int], None] | None = None
) -> Image.Image:
    """`check_size` gets the width and height, and may refuse them before anything is decoded."""
    with _opened(source, max_pixels) as image:
        if check_size:
            check_size(*image.size)
        image.load()
        return image


def read_valid(path: Path) -> Flags:
    """`read_picture(path).valid`, from the header alone if the file has no transparency."""
    with _opened(path) as image:
        if image.mode == "RGB" and not image.has_transparency_data:
            return np.ones((image.height, image.width), bool)
    return read_picture(path).valid


def read_picture(path: Path) -> Picture:
    """A tile or dataset image."""
    return picture_of(load_image(path), str(path))


def picture_of(image: Image.Image, name: str) -> Picture:
    if image.mode.startswith(("I", "F")):
        raise DebrislabError(f"{name} has more than 8 bits a pixel. Save it as 8-bit RGB, or ingest it.")
    return as_picture(image)


def as_picture(image: Image.Image) -> Picture:
    """Fully transparent pixels are no data, and come back black."""
    if not image.has_transparency_data:
        return Picture(np.array(image.convert("RGB")), np.ones((image.height, image.width), bool))
    rgba = np.asarray(image.convert("RGBA"))
    valid = rgba[..., 3] > 0
    return Picture(rgba[..., :3] * valid[..., None], valid)


def encode_picture(picture: Picture) -> bytes:
    """A lossless PNG, with an alpha channel only if some pixel is no data."""
    channels = _blacked_out(picture)
    if not picture.valid.all():
        channels = np.dstack([channels, picture.valid * np.uint8(255)])
    return encode_png(channels)


def picture_hash(picture: Picture) -> str:
    """The same for two pictures that look the same, however their files were compressed."""
    digest = hashlib.sha256("{}x{}".format(*picture.valid.shape).encode())
    digest.update(_blacked_out(picture).tobytes())
    digest.update(np.packbits(picture.valid).tobytes())
    return digest.hexdigest()


def _blacked_out(picture: Picture) -> Pixels:
    return picture.pixels if picture.valid.all() else picture.pixels * picture.valid[..., None]
