"""The editor's JavaScript, served as it is."""

import mimetypes
from pathlib import Path
from typing import Any

from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from labeling_app.server.site import Site


class _AlwaysRevalidated(StaticFiles):
    """After an upgrade, a browser must not mix cached modules with new ones."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def editor_files(site: Site) -> Mount:
    # Windows' registry may call .js plain text, which browsers refuse to import.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    return Mount(f"{site.base}editor", _AlwaysRevalidated(directory=Path(__file__).parents[1] / "editor"))
