import pytest

from support.network import Callers, add_token, grant


@pytest.fixture
def site(new_daemon, connect, authority):
    """An administrator's connection to a daemon that also listens on loopback, with 8 cores,
    physics/ada and biology/bo. The test may write the config file and reload."""
    daemon = new_daemon()
    daemon.config = daemon.directory / "config"
    daemon.config.touch()
    urls = [f"{scheme}://127.0.0.1:0" for scheme in ("tls", "https", "http")]
    daemon.start("--config", daemon.config, *authority.daemon_options(*urls))
    return connect(daemon).populate()


@pytest.fixture
def configure(site):
    def write_and_reload(*lines):
        site.daemon.config.write_text("\n".join(lines))
        site.reload()

    return write_and_reload


@pytest.fixture
def callers(site, authority):
    opened = Callers(site, authority)
    yield opened
    opened.close()


@pytest.fixture
def as_admin(site):
    """The header of an HTTP request by an administrator."""
    grant(site, "administrator", "boss")
    return {"Authorization": f"Bearer {add_token(site, 'boss')}"}
