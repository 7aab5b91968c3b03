"""What all routes under api/ share: who is asking, a body limit, and errors as JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import anyio
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from consensus.errors import DebrislabError, Forbidden, NotFound, StoreUnavailable
from db.column_types import ID_LIMIT
from db.schema.tables import User
from debrislab.messages.browser import for_browser
from debrislab.project.opening import OpenProject
from labeling_app.server.site import Site

MAX_BODY_BYTES = 128 * 2**10
MAX_MASK_BODY_BYTES = 8 * 2**20  # The noisiest 1024 px mask takes half of it.
USER_HEADER = "X-Debrislab-User"

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class Call:
    project: OpenProject
    user: User
    path: Mapping[str, Any]
    query: Mapping[str, str]
    body: bytes

    def body_as(self, shape: type[Shape]) -> Shape:
        return shape.model_validate_json(self.body)

    def query_as(self, shape: type[Shape]) -> Shape:
        return shape.model_validate(dict(self.query))


Handler = Callable[[Call], Response | dict[str, Any]]


def api_route(
    site: Site,
    method: str,
    path: str,
    handler: Handler,
    *,
    is_file: bool = False,
    max_bytes: int = MAX_BODY_BYTES,
    threads: anyio.CapacityLimiter | None = None,
) -> Route:
    """`handler` runs on one of `threads`, or else of the server's own.

    What `is_file` is fetched by the browser itself, without our header.
    """

    async def endpoint(request: Request) -> Response:
        if not is_file and (refusal := wrong_user(request)):
            return refusal
        try:
            body = await request.body()
        except ClientDisconnect:
            return Response(status_code=400)
        call = Call(site.project, request.state.user, request.path_params, request.query_params, body)
        return await anyio.to_thread.run_sync(_answer, handler, call, limiter=threads)

    return Route(f"{site.base}api/{path}", endpoint, methods=[method], max_body_size=max_bytes)


def _answer(handler: Handler, call: Call) -> Response:
    if any(isinstance(part, int) and part >= ID_LIMIT for part in call.path.values()):
        return refusal_for(call.project, NotFound("Nothing in this project has such a number."))
    try:
        result = handler(call)
    except (DebrislabError, ValidationError) as error:
        return refusal_for(call.project, error)
    if isinstance(result, FileResponse) and not Path(result.path).is_file():
        return refusal_for(
            call.project, NotFound("That file is missing from the project. A lead can run `debrislab check`.")
        )
    if isinstance(result, Response):
        return result
    return JSONResponse(result, headers={"Cache-Control": "no-store"})


def wrong_user(request: Request) -> Response | None:
    """A tab says whose work it holds, since someone else may have signed in on this browser meanwhile.

    No form on another site can set a header, so this also stops forged requests.
    """
    if request.headers.get(USER_HEADER) == str(request.state.user.id):
        return None
    return error_response(
        409, "wrong_user", "Someone else is signed in on this browser. Sign in again to go on."
    )


def refusal_for(project: OpenProject, error: DebrislabError | ValidationError) -> Response:
    match error:
        case ValidationError():
            fault = error.errors(include_input=False)[0]
            where = ".".join(map(str, fault["loc"])) or "body"
            return error_response(400, "refused", f"The request is malformed: {where}: {fault['msg']}.")
        case StoreUnavailable():
            status, code = 503, "unavailable"
        case Forbidden():
            status, code = 403, "refused"
        case NotFound():
            status, code = 404, "refused"
        case _:
            status, code = 422, "refused"
    return error_response(status, code, for_browser(project, error.as_written))


def error_response(status: int, code: str, message: str, **details: Any) -> Response:
    return JSONResponse({"error": code, "message": message, **details}, status)
