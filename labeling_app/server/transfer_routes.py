"""Large files in and out, streamed: Streamlit's uploader and download button hold them in memory."""

import time
from pathlib import Path
from typing import Any

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from consensus.errors import DebrislabError, NotFound
from debrislab.ingest.imagery_folder import ImageryUpload
from debrislab.jobs.control import job_by_id
from debrislab.jobs.requests import Export
from debrislab.messages.browser import for_browser
from debrislab.project.uploads import MAX_UPLOAD_BYTES, Upload
from debrislab.transfer.exporting import export_archive_path
from debrislab.transfer.importing.uploads import LabelUpload
from imagery.files.disk_space import explained
from labeling_app.server.api import Call, api_route, error_response, refusal_for, wrong_user
from labeling_app.server.site import Site


def download_export(call: Call) -> Response | dict[str, Any]:
    archive = export_archive_path(call.project, call.path["job"])
    if not archive.is_file():
        raise NotFound("That export is no longer in the project. Export again.")
    job = job_by_id(call.project, call.path["job"])
    made = time.strftime("%Y-%m-%d-%H%M", time.localtime(job.created_at))
    name = f"{Export.of(job).format}-{made}.zip"
    return FileResponse(archive, filename=name, headers={"Cache-Control": "no-store"})


def _upload_route(site: Site, path: str, kind: type[Upload]) -> Route:
    async def upload(request: Request) -> Response:
        if refusal := wrong_user(request):
            return refusal
        name, length = request.query_params.get("name", ""), request.headers.get("content-length", "")
        size = int(length) if length.isdecimal() and len(length) < 20 else 0
        try:
            target = await receive(request, name, size)
        except DebrislabError as error:
            return refusal_for(site.project, error)
        except ClientDisconnect:
            return Response(status_code=400)
        except OSError as error:
            reason = for_browser(site.project, explained(error))
            return error_response(507, "unavailable", f"{name} could not be saved. {reason}")
        return JSONResponse({"name": target.name, "folder": target.parent.name})

    async def receive(request: Request, name: str, size: int) -> Path:
        partial = await anyio.to_thread.run_sync(kind.admit, site.project, name, size)
        try:
            async with await anyio.open_file(partial, "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
            return await anyio.to_thread.run_sync(
                kind.take, site.project, request.state.user.id, name, partial
            )
        finally:
            partial.unlink(missing_ok=True)

    return Route(f"{site.base}api/lead/{path}", upload, methods=["PUT"], max_body_size=MAX_UPLOAD_BYTES)


def transfer_routes(site: Site) -> list[Route]:
    return [
        _upload_route(site, "uploads", ImageryUpload),
        _upload_route(site, "label-uploads", LabelUpload),
        api_route(site, "GET", "lead/exports/{job:int}", download_export, is_file=True),
    ]
