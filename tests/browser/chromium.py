"""Starting Chromium, and signing in with it."""

import os
import shutil

from playwright.sync_api import TimeoutError as BrowserTimeout

from db.people.tokens import new_secret
from debrislab.team.signing_in import sign_in_by_link
from labeling_app.server.site import Site

TEAM_HOST = "field-laptop.test"
"""A name other than localhost, which Chromium is told is on loopback. It gets no secure context."""
TIMEOUT_MS = 45_000
ONLY_LOOPBACK = f"MAP {TEAM_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
VIEWPORT = {"width": 1366, "height": 768}
# The list replaces Playwright's own, whose entries that matter here come first. The others are processes
# that Chromium starts for each profile: its address bar's pop-ups, and a spare.
UNWANTED_FEATURES = [
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "PaintHolding", "OptimizationHints", "Translate"),
    *(
        "AvoidUnnecessaryBeforeUnloadCheckSync",
        "DestroyProfileOnBrowserClose",
        "ThirdPartyStoragePartitioning",
    ),
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "PreloadTopChromeWebUI"),
    *("InitialWebUI", "WebUIReloadButton", "SpareRendererForSitePerProcess"),
]


def launch(playwright):
    """DEBRISLAB_CHROMIUM, else one on PATH, else Playwright's own."""
    on_path = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return playwright.chromium.launch(
        executable_path=os.environ.get("DEBRISLAB_CHROMIUM") or next(on_path, None),
        args=[f"--host-resolver-rules={ONLY_LOOPBACK}", f"--disable-features={','.join(UNWANTED_FEATURES)}"],
    )


def new_context(browser, **options):
    context = browser.new_context(**{"viewport": VIEWPORT, **options})
    context.set_default_timeout(TIMEOUT_MS)
    return context


def give_sign_in(context, server, user):
    """The cookie that `sign_in` gets, without the page before it."""
    token = sign_in_by_link(server.project, server.link(user).rpartition("/")[2], new_secret())
    name = Site(server.project, server.port, "").cookie_name
    context.add_cookies([{"name": name, "value": token, "url": server.url, "httpOnly": True}])


def sign_in(page, server, user):
    page.goto(server.link(user))
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: "/invite/" not in url)
    return page


def choose(page, label, option):
    """From a Streamlit list, which closes again if the page is still being drawn."""
    for tries_left in reversed(range(8)):
        page.get_by_role("combobox", name=label).click()
        try:
            page.get_by_role("option", name=option).click(timeout=5000)
            break
        except BrowserTimeout:
            if not tries_left:
                raise
