import contextlib

import pytest

from page.driving import Page
from support.browser import browser, chromium  # noqa: F401
from support.network import Callers


@pytest.fixture
def empty(new_daemon, connect):
    """A daemon that serves the page. The test may write the config file and reload."""
    daemon = new_daemon()
    daemon.config = daemon.directory / "config"
    daemon.config.touch()
    daemon.start("--config", daemon.config, "--set=network.listen=http://127.0.0.1:0")
    return connect(daemon)


@pytest.fixture
def site(empty):
    """The same with 8 cores, physics/ada and biology/bo."""
    return empty.populate()


@pytest.fixture
def visit(browser, new_daemon):  # noqa: F811
    """Opens a site's page, signed in with that name. Afterward, it must have asked nobody else for
    anything, and have logged no error but the requests that failed with an `expected` text."""
    # Asking for new_daemon has the daemons stopped only after the page is closed.
    roots, expected = set(), []

    def open_page(site, name=None, expecting=(), root=None):
        page = Page(browser, site)
        roots.add(root or page.root)
        expected.extend(expecting)
        if name is None:
            return page
        with contextlib.closing(Callers(site, None)) as callers:
            return page.sign_in(callers.named(name))

    yield open_page
    browser.open("about:blank")
    errors = [error for error in browser.errors() if not any(it in error for it in expected)]
    assert errors == []
    assert [url for url in browser.requests() if not url.startswith(tuple(roots))] == []
