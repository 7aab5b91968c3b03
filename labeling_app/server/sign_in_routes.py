"""Signing in, by invite link or password, and out. Only a POST uses a link up: chat apps fetch links."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from consensus.errors import DebrislabError, Outdated, StoreUnavailable
from db.people.tokens import DAY, SIGN_IN_DAYS, new_secret
from debrislab.team import signing_in
from labeling_app.server.api import api_route
from labeling_app.server.plain_page import UNAVAILABLE, form_page, plain_page
from labeling_app.server.site import Site
from labeling_app.server.throttle import Guesses, TooManyGuesses

MAX_FORM_BYTES = 16 * 2**10
WRONG = "That name and password don't go together. Use the name that you were invited under."

Form = dict[str, str]
Result = TypeVar("Result")


class _Door:
    """Each route is given the form that was posted, or None for a GET."""

    def __init__(self, site: Site) -> None:
        self._site, self._project, self._guesses = site, site.project, Guesses()
        self._one_hash_at_a_time = anyio.CapacityLimiter(1)

    async def invite(self, request: Request, form: Form | None) -> Response:
        invite, browser, problem = request.path_params["token"], self._browser(request), None
        try:
            if form is not None:
                password = _typed_twice(form)
                sign_in = partial(signing_in.sign_in_by_link, self._project, invite, browser, password)
                if token := await self._on_a_thread(sign_in, hashes=bool(password)):
                    return await self._let_in(request, token)
        except DebrislabError as error:
            problem = error

        link = await self._on_a_thread(partial(signing_in.find_link, self._project, invite, browser))
        present = request.state.user
        is_own = link and present and link.owner.id == present.id
        if link and link.works and not (is_own and link.is_used):
            return self._page(request, "welcome", problem, owner=link.owner, is_used=link.is_used)
        if is_own:  # People come back by the link that they were sent.
            return RedirectResponse(self._site.base, 303)
        why = "It has been used." if link and link.is_used else "It has been used or revoked, or has expired."
        text = f"{why} A link signs in once; after that, your password does."
        return form_page(self._site, request, "sign_in", 410, title="This link no longer works", text=text)

    async def sign_in(self, request: Request, form: Form | None) -> Response:
        title = "Sign in" if request.state.user else "You are not signed in"
        if form is None:
            return self._page(request, "sign_in", title=title)
        name, password, browser = form.get("name", ""), form.get("password", ""), self._browser(request)
        try:
            await self._guesses.count(name)
            sign_in = partial(signing_in.sign_in_by_password, self._project, name, password, browser)
            if not (token := await self._on_a_thread(sign_in, hashes=True)):
                raise DebrislabError(WRONG)
        except DebrislabError as error:
            return self._page(request, "sign_in", error, title=title, name=name)
        await self._guesses.forget(name)
        return await self._let_in(request, token)

    async def sign_out(self, request: Request, form: Form | None) -> Response:
        if form is None:
            return self._page(request, "sign_out")
        try:
            _require_same_person(request, form)
            if _typed_twice(form):
                await self._choose_password(request, form)
        except DebrislabError as error:
            return self._page(request, "sign_out", error)
        await self._on_a_thread(partial(signing_in.sign_out, self._project, self._token(request)))
        response = RedirectResponse(f"{self._site.base}sign-in", 303)
        for name in (self._site.cookie_name, self._site.secret_cookie_name):
            response.delete_cookie(name, path=self._site.base)
        return response

    async def password(self, request: Request, form: Form | None) -> Response:
        if form is None:
            return self._page(request, "password")
        try:
            _require_same_person(request, form)
            await self._choose_password(request, form)
        except DebrislabError as error:
            return self._page(request, "password", error)
        return RedirectResponse(f"{self._site.base}account?password=saved", 303)

    async def _choose_password(self, request: Request, form: Form) -> None:
        user, typed = request.state.user, (_typed_twice(form), form.get("present", ""))
        if user.password_hash:
            await self._guesses.count(user.name)
        choose = partial(signing_in.choose_password, self._project, user, self._token(request), *typed)
        await self._on_a_thread(choose, hashes=True)
        await self._guesses.forget(user.name)

    async def _let_in(self, request: Request, token: str) -> Response:
        """The sign-in that it displaces is ended, so that no open page goes on as that person."""
        if request.state.user and self._token(request) != token:
            await self._on_a_thread(partial(signing_in.sign_out, self._project, self._token(request)))
        response = RedirectResponse(self._site.base, 303)
        response.set_cookie(
            self._site.cookie_name,
            token,
            max_age=SIGN_IN_DAYS * DAY,
            path=self._site.base,
            httponly=True,
            secure=request.headers.get("origin", "").startswith("https:"),
        )
        response.delete_cookie(self._site.secret_cookie_name, path=self._site.base)
        return response

    def _token(self, request: Request) -> str:
        return request.cookies[self._site.cookie_name]

    def _browser(self, request: Request) -> str:
        return request.cookies.get(self._site.secret_cookie_name) or new_secret()

    def _page(
        self, request: Request, template: str, problem: DebrislabError | None = None, **values: Any
    ) -> Response:
        if isinstance(problem, StoreUnavailable):  # Its words are for a lead.
            raise problem
        status = 429 if isinstance(problem, TooManyGuesses) else 422 if problem else 200
        return form_page(self._site, request, template, status, problem=problem, **values)

    async def _on_a_thread(self, work: Callable[[], Result], *, hashes: bool = False) -> Result:
        return await anyio.to_thread.run_sync(work, limiter=self._one_hash_at_a_time if hashes else None)


def _typed_twice(form: Form) -> str:
    password = form.get("password", "")
    if form.get("again", password) != password:
        raise DebrislabError("The two passwords differ. Type them again.")
    return password


def _require_same_person(request: Request, form: Form) -> None:
    """A form left open in another tab must not give one person's password to the next."""
    user = request.state.user
    if form.get("user", str(user.id)) != str(user.id):
        raise Outdated(f"{user.name} has signed in here since that page was opened, so nothing was done.")


def _route(path: str, answer: Callable[[Request, Form | None], Awaitable[Response]]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            posted = (await request.body()).decode(errors="replace") if request.method == "POST" else None
            return await answer(request, None if posted is None else dict(parse_qsl(posted)))
        except ClientDisconnect:
            return Response(status_code=400)
        except StoreUnavailable:
            return plain_page(503, "Not available", UNAVAILABLE)

    return Route(path, endpoint, methods=["GET", "POST"], max_body_size=MAX_FORM_BYTES)


def sign_in_routes(site: Site) -> list[Route]:
    door = _Door(site)
    answers = {
        "invite/{token}": door.invite,
        "sign-in": door.sign_in,
        "sign-out": door.sign_out,
        "password": door.password,
    }
    return [
        *(_route(f"{site.base}{path}", answer) for path, answer in answers.items()),
        api_route(site, "GET", "sign-in", lambda call: {"name": call.user.name}),
    ]
