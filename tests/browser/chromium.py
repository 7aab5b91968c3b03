"""Starting Chromium, and signing in with it."""

import os
import shutil

TEAM_HOST = "field-laptop.test"
"""A name other than localhost, which Chromium is told is on loopback. It gets no secure context."""
TIMEOUT_MS = 45_000
ONLY_LOOPBACK = f"MAP {TEAM_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"


def launch(playwright):
    """DEBRISLAB_CHROMIUM, else one on PATH, else Playwright's own."""
    on_path = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return playwright.chromium.launch(
        executable_path=os.environ.get("DEBRISLAB_CHROMIUM") or next(on_path, None),
        args=[f"--host-resolver-rules={ONLY_LOOPBACK}"],
    )


def new_context(browser, **options):
    context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options})
    context.set_default_timeout(TIMEOUT_MS)
    return context


def sign_in(page, server, user):
    page.goto(server.link(user))
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: "/invite/" not in url)
    return page
