import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.chromium import TIMEOUT_MS, launch, new_context, sign_in

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def open_page(browser):
    """Opens a page in a browser profile of its own: signed in if given a server and a user.

    The test fails if any page threw an error that nothing caught.
    """
    contexts, errors = [], []

    def open_page(server=None, user=None, **context_options):
        context = new_context(browser, **context_options)
        context.on("weberror", lambda event: errors.append(event.error))
        contexts.append(context)
        page = context.new_page()
        return sign_in(page, server, user) if user else page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors
