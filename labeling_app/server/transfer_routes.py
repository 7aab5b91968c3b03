"""Large files in and out, streamed: Streamlit's uploader and download button hold them in memory."""

from typing import Any

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from consensus.errors import DebrislabError
from db.errors import NotFound
from imagery.atomic import partial_path
from labeling_app.server.api import Call, api_route, error_response, refusal_for, wrong_user
from labeling_app.server.site import Site
from labeling_app.workflows.exporting import export_archive_path
from labeling_app.workflows.imagery_folder import MAX_UPLOAD_BYTES, upload_target


def download_export(call: Call) -> Response | dict[str, Any]:
    archive = export_archive_path(call.project, call.path["job"])
    if not archive.is_file():
        raise NotFound("That export is no longer in the project. Export again.")
    return FileResponse(archive, filename=archive.name, headers={"Cache-Control": "no-store"})


def transfer_routes(site: Site) -> list[Route]:
    async def upload(request: Request) -> Response:
        if refusal := wrong_user(request):
            return refusal
        size = int(request.headers.get("content-length", 0))
        try:
            target = upload_target(
                site.project, request.path_params["batch"], request.query_params.get("name", ""), size
            )
        except DebrislabError as error:
            return refusal_for(error)
        partial = partial_path(target)
        try:
            async with await anyio.open_file(partial, "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
            partial.replace(target)
        except ClientDisconnect:
            return Response(status_code=400)
        except OSError as error:
            return error_response(507, "unavailable", f"{target.name} could not be saved: {error.strerror}.")
        finally:
            partial.unlink(missing_ok=True)
        return JSONResponse({"name": target.name})

    return [
        Route(
            f"{site.base}api/lead/uploads/{{batch}}", upload, methods=["PUT"], max_body_size=MAX_UPLOAD_BYTES
        ),
        api_route(site, "GET", "lead/exports/{job:int}", download_export, is_file=True),
    ]
