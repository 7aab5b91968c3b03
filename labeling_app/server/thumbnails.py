"""Sending a small picture whose address changes whenever it does."""

import io

from PIL import Image
from starlette.responses import Response


def thumbnail_response(picture: Image.Image) -> Response:
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=85)
    # It shows someone's mask, so the next person on this browser must not get it from the cache.
    headers = {"Cache-Control": "private, max-age=3600", "Vary": "Cookie"}
    return Response(encoded.getvalue(), media_type="image/jpeg", headers=headers)
