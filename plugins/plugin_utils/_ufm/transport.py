"""One HTTPS request to a UFM. The credentials go only to a certificate that is trusted or pinned."""

from __future__ import annotations

import hashlib
import json
import ssl
from collections.abc import Mapping
from functools import partial
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from urllib.error import HTTPError
from urllib.request import BaseHandler, HTTPRedirectHandler, HTTPSHandler, Request, build_opener

from ansible.module_utils.urls import basic_auth_header, make_context

from ...module_utils._core.errors import FabricError
from .._model.ufm import Ufm

REMEDIES = {
    401: "Check the token, or the username and password.",
    403: "Give this user the right to change partitions.",
    404: "Check that the url is UFM's.",
}
NAME_MISMATCH = (62, 64)  # OpenSSL's codes, for a host name and for an address.
SELF_SIGNED = 18
COMPARE = "compare that with `openssl x509 -noout -fingerprint -sha256 -in <its certificate>` on UFM's host"


class NotFound(FabricError):
    """HTTP 404."""


class OtherCertificate(Exception):
    def __init__(self, fingerprint: str) -> None:
        super().__init__(fingerprint)
        self.fingerprint = fingerprint


class PinnedConnection(HTTPSConnection):
    def __init__(self, host: str, *, timeout: float, pin: str) -> None:
        super().__init__(host, timeout=timeout, context=make_context(validate_certs=False))
        self.pin = pin

    def connect(self) -> None:
        """Nothing has been sent to UFM when this ends, also through a proxy's tunnel."""
        super().connect()
        shown = hashlib.sha256(self.sock.getpeercert(binary_form=True) or b"").digest().hex(":").upper()
        if shown != self.pin:
            raise OtherCertificate(shown)


class PinnedHandler(HTTPSHandler):
    def __init__(self, pin: str) -> None:
        super().__init__()
        self.pin = pin

    def https_open(self, req: Request) -> HTTPResponse:
        return self.do_open(partial(PinnedConnection, pin=self.pin), req)


class NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_arguments: object, **_options: object) -> None:
        """The credentials would follow."""


def exchange(request: Request, https: BaseHandler, timeout: int) -> bytes:
    """The answer's body. The opener takes its proxy from the environment."""
    with build_opener(https, NoRedirects).open(request, timeout=timeout) as answer:
        return bytes(answer.read())


def shown_fingerprint(ufm: Ufm) -> str | None:
    """That of the certificate at UFM's address. No certificate fits the empty pin, so no request is sent."""
    try:
        exchange(Request(ufm.url), PinnedHandler(""), ufm.timeout)
    except OtherCertificate as other:
        return other.fingerprint
    except (OSError, HTTPException):
        pass
    return None


def why_untrusted(ufm: Ufm, error: ssl.SSLCertVerificationError) -> str:
    """What is wrong with UFM's certificate, and the ways to trust it."""
    if error.verify_code in NAME_MISMATCH:
        text = "its certificate is for another name than the url's. Put that name in the url, or pin the certificate"
    elif error.verify_code == SELF_SIGNED:
        text = "its certificate is self-signed. Pin it"
    else:
        text = f"{error.verify_message}. Set ca_file to the authority that signed its certificate, or pin that"
    fingerprint = shown_fingerprint(ufm)
    if not fingerprint:
        return f"{text} with `fingerprint`."
    where = "in place of ca_file" if ufm.ca_file else "beside the url"
    return f'{text}: write `fingerprint: "{fingerprint}"` {where}. First {COMPARE}.'


def send(ufm: Ufm, method: str, path: str, body: Mapping[str, object] | None = None) -> bytes:
    """The body of UFM's answer. No error quotes it: it could echo the credentials."""
    if ufm.token:  # Neither Bearer nor encoded again.
        prefix, authorization = "ufmRestV3", f"Basic {ufm.token}"
    else:
        prefix, authorization = "ufmRest", basic_auth_header(ufm.username, ufm.password).decode()
    headers = {"Content-Type": "application/json", "Authorization": authorization}
    request = Request(f"{ufm.url}/{prefix}{path}", json.dumps(body).encode() if body else None, headers, method=method)
    what = f"UFM at {ufm.url}: {method} {path.partition(',')[0]}{',...' * (',' in path)}"
    try:
        if ufm.fingerprint:
            return exchange(request, PinnedHandler(ufm.fingerprint), ufm.timeout)
        return exchange(request, HTTPSHandler(context=make_context(cafile=ufm.ca_file)), ufm.timeout)
    except OtherCertificate as other:
        raise FabricError(
            f"UFM at {ufm.url} shows another certificate than the pinned one, so nothing was sent. Its fingerprint is "
            f"{other.fingerprint}. If the certificate was renewed, {COMPARE}, and correct `fingerprint`."
        ) from None
    except HTTPError as error:
        error.close()
        kind = NotFound if error.code == 404 else FabricError
        remedy = REMEDIES.get(error.code, "See UFM's log.")
        if kind is NotFound and method != "GET":
            remedy = "Check that UFM knows the partition and each of its ports."
        raise kind(f"{what} was answered with HTTP {error.code}. {remedy}") from None
    except (OSError, HTTPException) as error:
        reason = error if isinstance(error, ssl.SSLError) else getattr(error, "reason", error)
        if isinstance(reason, ssl.SSLCertVerificationError):
            raise FabricError(f"UFM at {ufm.url}: {why_untrusted(ufm, reason)}") from None
        if isinstance(reason, ssl.SSLError):
            raise FabricError(f"{what}: {reason}. Check the url's port, and that any ca_file is PEM.") from None
        raise FabricError(f"{what}: {reason}. Check the url and that UFM runs, or raise `timeout`.") from None
