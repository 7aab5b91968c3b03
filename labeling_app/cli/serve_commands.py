"""Running the app. Streamlit is imported inside, so that the other commands start without it."""

import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from debrislab import Project
from debrislab.demo.going_on import next_job, start_going_on
from debrislab.demo.project import DEMO_LEAD, is_whole_demo, open_demo
from debrislab.jobs.files import remove_leftovers
from debrislab.team import people
from debrislab.team.people import DEFAULT_PORT
from debrislab.worker.watching import start_watching, worker_is_on
from labeling_app.cli.arguments import Port, ProjectFolder
from labeling_app.cli.console import say, showing_progress
from labeling_app.server.site import Site, network_hosts
from labeling_app.wording.first_steps import demo_news


def serve(
    folder: ProjectFolder,
    port: Port = DEFAULT_PORT,
    share: Annotated[bool, typer.Option("--share", help="Open it to the local network.")] = False,
    public_url: Annotated[
        str | None, typer.Option(help='The address that teammates use. It is remembered; "" forgets it.')
    ] = None,
) -> None:
    """Run the app, for this computer alone unless shared."""
    project = Project(folder)
    if public_url is not None:
        project.change_settings({"server": {"public_url": public_url}})
    site = Site(project, port, project.settings.server.public_url, network_hosts() if share else ())

    def announce() -> None:
        if site.public_url:
            way = "" if share else ", through your proxy or tunnel. If there is none, add --share"
            say(f"Teammates open {site.public_url}{way}.")
        elif not share:
            say("Only this computer can reach it. Add --share to let teammates on your network in.")
        if link := people.first_lead_link(project):
            say(f"Sign in as a lead: {link}")

    _run(site, announce)


def demo(
    folder: Annotated[Path, typer.Option(help="Where it is kept, with what you label.")] = Path(
        "debrislab-demo"
    ),
    port: Port = DEFAULT_PORT,
    browser: Annotated[bool, typer.Option(help="Open it in your browser.")] = True,
) -> None:
    """Try the app on a generated storm scene with simulated annotators, from labels to a checked map."""
    with showing_progress() as show:
        project = open_demo(folder, show)

    def announce() -> None:
        link = f"{people.new_link(project, DEMO_LEAD)}#now"
        say(f"The scene is generated, and its annotators are simulated. Open it as a lead: {link}")
        if not is_whole_demo(project):
            say("An older debrislab made this demo. For one with a model and a map, give another --folder.")
        elif worker_is_on() and next_job(project):
            say("It goes on by itself to a model and a map, in a few minutes. You can label meanwhile.")
            start_going_on(project, lambda job: say(demo_news(job)))
        if browser:
            # On a thread, as a text browser would block the server that it is waiting for.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    _run(Site(project, port, project.settings.server.public_url), announce)


def _run(site: Site, announce: Callable[[], None]) -> None:
    from labeling_app.server import app

    def when_ready() -> None:
        people.remember_served_url(site.project, site.direct_url)
        say(f"Serving {site.project.folder} at {site.direct_url} (Ctrl+C stops it).")
        announce()
        # Such as an upload that was cut off when the server last died.
        threading.Thread(target=remove_leftovers, args=[site.project], daemon=True).start()
        start_watching(site.project)

    with suppress(KeyboardInterrupt):
        app.serve(site, when_ready)
