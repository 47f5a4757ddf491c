"""An https:// port accepts the same files and clients as a tls:// port, with another library."""

import contextlib
import shutil
import socket
import ssl
import subprocess

import pytest

from support.daemon import PATIENCE
from support.network import Authority, Callers, port_of


def openssl(directory, stem, issuer, *options, key="ec -pkeyopt ec_paramgen_curve:P-256"):
    """The files of a certificate with the common name `stem`, and of its key."""
    files = directory / f"{stem}.crt", directory / f"{stem}.key"
    command = ["openssl", "req", "-x509", "-nodes", "-newkey", *key.split(), "-subj", f"/CN={stem}"]
    command += ["-out", files[0], "-keyout", files[1], "-CA", issuer[0], "-CAkey", issuer[1]]
    subprocess.run([*command, *options], check=True, capture_output=True)
    return files


def pair(authority):
    return authority.certificate, authority.key


def test_a_client_certificate_must_be_for_a_client_and_from_the_authority(
    callers, authority, tmp_path
):
    usage = "-addext", "extendedKeyUsage=serverAuth"
    for_a_server = openssl(tmp_path, "ada", pair(authority), *usage)
    by_a_user = openssl(tmp_path, "root", authority.issue("bo"))
    with by_a_user[0].open("a") as chain:
        chain.write(authority.issue("bo")[0].read_text())
    for shown in (Authority(tmp_path).issue("ada"), for_a_server, by_a_user):
        with pytest.raises(ssl.SSLError, match="ALERT"):
            callers.wire("https", shown).receive()
        with pytest.raises(ssl.SSLError):
            callers.over_tls(certificate=shown).receive()


def test_a_client_may_show_a_chain(callers, authority, tmp_path):
    between = openssl(tmp_path, "between", pair(authority))
    shown = openssl(tmp_path, "ada", between)
    with shown[0].open("a") as chain:
        chain.write(between[0].read_text())
    assert callers.over_json(certificate=shown).GetCaller().name == "ada"
    assert callers.over_tls(certificate=shown).GetCaller().name == "ada"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("scheme", ["tls", "https"])
def test_tls_1_2_is_the_oldest_version(site, authority, scheme):
    def shake_hands(version):
        context = ssl.create_default_context(cafile=authority.certificate)
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = version
        plain = socket.create_connection(("127.0.0.1", port_of(site.daemon, scheme)), PATIENCE)
        with plain, context.wrap_socket(plain, server_hostname="localhost") as secure:
            return secure.version()

    assert shake_hands(ssl.TLSVersion.TLSv1_3) == "TLSv1.3"
    assert shake_hands(ssl.TLSVersion.TLSv1_2) == "TLSv1.2"
    with pytest.raises(ssl.SSLError):
        shake_hands(ssl.TLSVersion.TLSv1_1)


def test_a_reload_brings_a_new_certificate_unless_https_cannot_use_it(
    new_daemon, connect, authority, tmp_path
):
    files = tmp_path / "in-use.crt", tmp_path / "in-use.key"

    def install(stem, key, *extensions):
        names = "-addext", "subjectAltName=DNS:localhost", *extensions
        names += "-addext", "basicConstraints=CA:FALSE"  # or strict clients take it for an authority
        for made, in_use in zip(openssl(tmp_path, stem, pair(authority), *names, key=key), files):
            shutil.copy(made, in_use)

    def name_of(wire):
        assert wire.get("/healthz").status == 200
        return wire.socket.getpeercert()["subject"][0][0][1]

    install("first", "rsa:2048")
    options = [f"--set=tls.certificate={files[0]}", f"--set=tls.key={files[1]}"]
    site = connect(new_daemon().start(*options, "--set=network.listen=https://127.0.0.1:0"))
    with contextlib.closing(Callers(site, authority)) as callers:
        earlier = callers.wire("https")
        install("second", "ed25519")
        site.reload()
        assert (name_of(earlier), name_of(callers.wire("https"))) == ("first", "second")

        install("third", "ec -pkeyopt ec_paramgen_curve:brainpoolP256r1")
        site.reload()
        assert any("for https://" in warning for warning in site.GetStatus().warnings)
        assert name_of(callers.wire("https")) == "second"

        install("fourth", "rsa:2048", "-addext", "keyUsage=keyEncipherment")
        site.reload()
        assert any("digitalSignature" in warning for warning in site.GetStatus().warnings)
        assert name_of(callers.wire("https")) == "second"
