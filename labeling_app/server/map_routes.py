"""A map's files, and the pictures that the Map page draws it from. All are fetched by the browser itself."""

from starlette.responses import FileResponse, Response
from starlette.routing import Route

from debrislab.maps.events.results import EventMap, cell_picture
from labeling_app.server.api import Call, api_route
from labeling_app.server.site import Site

NO_STORE = {"Cache-Control": "no-store"}


def _map(call: Call) -> EventMap:
    return EventMap(call.project, call.path["flight"], call.path["model"])


def _place(call: Call) -> tuple[int, int]:
    return call.path["column"], call.path["row"]


def download(call: Call) -> Response:
    path = _map(call).download(call.path["name"])
    return FileResponse(path, filename=path.name, headers=NO_STORE)


def overview(call: Call) -> Response:
    return FileResponse(_map(call).overview(), media_type="application/json", headers=NO_STORE)


def roads(call: Call) -> Response:
    return FileResponse(_map(call).road_lines(), media_type="application/json", headers=NO_STORE)


def offsets(call: Call) -> Response:
    return FileResponse(_map(call).offsets(), media_type="application/json", headers=NO_STORE)


def imagery(call: Call) -> Response:
    return FileResponse(_map(call).imagery(_place(call)), media_type="image/webp", headers=NO_STORE)


def marks(call: Call) -> Response:
    picture = _map(call).marks(_place(call), coarse="coarse" in call.query)
    return Response(picture, media_type="image/png", headers=NO_STORE)


def tile(call: Call) -> Response:
    path = cell_picture(call.project, call.path["flight"], *_place(call))
    return FileResponse(path, media_type="image/png", headers=NO_STORE)


def map_routes(site: Site) -> list[Route]:
    handlers = {
        "{model:int}/files/{name}": download,
        "{model:int}/overview": overview,
        "{model:int}/roads": roads,
        "{model:int}/offsets": offsets,
        "{model:int}/imagery/{column:int}/{row:int}": imagery,
        "{model:int}/marks/{column:int}/{row:int}": marks,
        "tiles/{column:int}/{row:int}": tile,
    }
    return [
        api_route(site, "GET", f"lead/maps/{{flight:int}}/{path}", handler, is_file=True)
        for path, handler in handlers.items()
    ]
