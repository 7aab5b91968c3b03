"""Downloading a backup, streamed from its file."""

from starlette.responses import FileResponse, Response
from starlette.routing import Route

from debrislab.backup.shelf import shelved_backup
from labeling_app.server.api import Call, api_route
from labeling_app.server.site import Site


def download_backup(call: Call) -> Response:
    path = shelved_backup(call.project.folder, call.path["name"])
    return FileResponse(path, filename=path.name, headers={"Cache-Control": "no-store"})


def backup_routes(site: Site) -> list[Route]:
    return [api_route(site, "GET", "lead/backups/{name}", download_backup, is_file=True)]
