"""Talking to /device/v1/. Only a well-formed answer counts: a proxy can say 200 to anything."""

import functools
import gzip
import json
import os
import socket
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar
from urllib.parse import unquote, urlsplit

import msgspec
import urllib3
from urllib3 import exceptions

from agentclient import __version__
from agentclient.machine import Machine
from agentclient.policy.messages import Message, Refusal
from agentclient.sync import proxies
from agentclient.sync.config import Config
from agentclient.sync.failures import Failure, Rejected, Unreachable

M = TypeVar("M", bound=Message)
MAX_ANSWER = 32 * 1024 * 1024
MAX_RETRY_AFTER = 6 * 3_600
_ERROR_BODY = 64 * 1024
_UNKNOWN_CA = (
    "If your company or its proxy has its own CA, add that to the OS trust store or name it in "
    '"ca_file".'
)
# By OpenSSL's codes: not yet valid, expired, another host's name, another host's address.
_CERTIFICATE_ADVICE = {
    9: "Check this device's clock.",
    10: "Check this device's clock, and if it is right, renew the certificate.",
    **dict.fromkeys((62, 64), 'Use the name that the certificate is for in "server".'),
}


class Server:
    def __init__(self, machine: Machine, config: Config, *, timeout: float = 30) -> None:
        self.url = config.server
        self.route, *self._other_routes = proxies.routes(config)
        self.failed_routes: dict[proxies.Route, Unreachable] = {}
        self.credential = ""
        self.time: float | None = None  # by the Date of its last answer
        self._timeout = timeout
        self._ca_file = config.ca_file
        if config.ca_file and os.path.exists(machine.local(config.ca_file)):
            self._ca_file = machine.local(config.ca_file)
        self._context = self._ssl_context()
        self._pool: urllib3.PoolManager | None = None

    def close(self) -> None:
        if self._pool is not None:
            self._pool.clear()
        self._pool = None

    def post(self, route: str, message: Message, answer: type[M], *, compress: bool = False) -> M:
        data = self.send(route, message, compress=compress)
        try:
            return msgspec.json.decode(data, type=answer)
        except (ValueError, RecursionError):
            raise self.not_the_server(200) from None

    def send(self, route: str, message: Message, *, compress: bool = False) -> bytes:
        """Post the message, and return the answer's body as it is."""
        # Other people's file names can hold lone surrogates, which no server would take.
        text = json.dumps(msgspec.to_builtins(message), ensure_ascii=False, separators=(",", ":"))
        body, headers = text.encode(errors="replace"), {"Content-Type": "application/json"}
        if compress:
            body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
        return self._request("POST", f"/device/v1/{route}", MAX_ANSWER, body, headers)

    def get(self, path: str, limit: int) -> bytes:
        """The body, or its first `limit` bytes and one more."""
        return self._request("GET", path, limit, None, {})

    def not_the_server(self, status: int) -> Unreachable:
        return Unreachable(
            "not-the-server",
            f"The answer from {self.url} (HTTP {status}) is not a policyhub server's. A proxy or "
            'sign-in page may be in the way, or "server" may be wrong.',
            status=status,
        )

    def _request(
        self, method: str, path: str, limit: int, body: bytes | None, headers: dict[str, str]
    ) -> bytes:
        """Take the next route while no answer comes that is the server's."""
        while True:
            try:
                return self._exchange(method, path, limit, body, headers)
            except Unreachable as failure:
                if failure.code == "server-busy" or not (self._other_routes or self.failed_routes):
                    raise
                if not self._other_routes:
                    first, *_ = self.failed_routes.values()
                    detail = f"{first} Without a proxy: {failure}"
                    raise Unreachable(first.code, detail, status=failure.status) from failure
                self.close()
                self.failed_routes[self.route] = failure
                self.route = self._other_routes.pop(0)

    def _exchange(
        self, method: str, path: str, limit: int, body: bytes | None, headers: dict[str, str]
    ) -> bytes:
        if self._pool is None:
            self._pool = self._connect()
        headers["User-Agent"] = f"policyhub-agent/{__version__}"
        if self.credential:
            headers["Authorization"] = f"Bearer {self.credential}"
        try:
            response = self._pool.request(
                method,
                self.url + path,
                body=body,
                headers=headers,
                timeout=urllib3.Timeout(connect=min(self._timeout, 10), read=self._timeout),
                retries=False,
                redirect=False,
                preload_content=False,
            )
            with suppress(ValueError, OverflowError):
                self.time = parsedate_to_datetime(response.headers.get("Date", "")).timestamp()
            succeeded = 200 <= response.status < 300
            data = self._read(response, limit if succeeded else _ERROR_BODY)
        except (exceptions.HTTPError, OSError) as error:
            raise self._explain(error) from error
        if not succeeded:
            raise self._refusal(response, data)
        return data

    def _read(self, response: urllib3.BaseHTTPResponse, limit: int) -> bytes:
        deadline, data = time.monotonic() + 10 * self._timeout, bytearray()
        try:
            while len(data) <= limit and (chunk := response.read1(65_536)):
                data += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError("the answer was too slow")
        except (exceptions.HTTPError, OSError) as error:
            raise Unreachable("cut-off", f"The answer from {self.url} was cut off.") from error
        finally:
            response.close()
        return bytes(data[: limit + 1])

    def _refusal(self, response: urllib3.BaseHTTPResponse, data: bytes) -> Failure:
        status = response.status
        if status == 429 or status >= 500:
            wait = 0.0
            with suppress(exceptions.InvalidHeader, ValueError, OverflowError):
                wait = min(urllib3.Retry().get_retry_after(response) or 0, MAX_RETRY_AFTER)
            detail = f"{self.url} is busy or down (HTTP {status})."
            detail += f" It asks to be left for {wait:.0f} seconds." if wait else ""
            return Unreachable("server-busy", detail, status=status, retry_after=wait)
        if status == 407:
            return self._proxy_failure("it asks for a user name and password (HTTP 407)")
        try:
            refusal = msgspec.json.decode(data, type=Refusal)
        except (ValueError, RecursionError):
            return self.not_the_server(status)
        return Rejected(refusal.code[:100], refusal.detail[:500], status)

    def _explain(self, error: BaseException) -> Unreachable:
        causes = _causes(error)
        cause = causes[-1]
        reason = getattr(cause, "strerror", None) or str(cause)
        reason = reason.rstrip(".")  # Windows ends its own with one.
        for refused in (c for c in causes if isinstance(c, ssl.SSLCertVerificationError)):
            why = getattr(refused, "verify_message", None) or refused
            advice = _CERTIFICATE_ADVICE.get(getattr(refused, "verify_code", 0), _UNKNOWN_CA)
            detail = f"The certificate of {self.url} is not trusted: {str(why).rstrip('.')}."
            return Unreachable("certificate", f"{detail} {advice}")
        if isinstance(error, exceptions.ProxyError) or "Tunnel connection failed" in reason:
            return self._proxy_failure(reason)
        if any(isinstance(c, socket.gaierror) for c in causes):
            host = urlsplit(self.url).hostname
            return Unreachable(
                "dns", f'DNS does not know {host}. Check "server", the network and any VPN.'
            )
        if isinstance(cause, ssl.SSLError):
            return Unreachable("tls", f"{self.url} does not speak TLS as expected: {reason}.")
        return Unreachable("unreachable", f"Cannot reach {self.url}: {reason}.")

    def _proxy_failure(self, reason: str) -> Unreachable:
        return Unreachable(
            "proxy",
            f"Cannot connect {self.route}. It failed with: {reason}. "
            'Check that proxy, or name another in the "proxy" setting.',
        )

    def _ssl_context(self) -> ssl.SSLContext | None:
        if not (self.url.startswith("https") or self.route.proxy.startswith("https")):
            return None
        try:
            version = os.stat(self._ca_file).st_mtime_ns if self._ca_file else 0
            return _tls_context(self._ca_file, version)
        except OSError as error:
            problem = f'"ca_file" {self._ca_file} is not a readable PEM or DER certificate'
            raise Failure("bad-settings", f"{problem}: {error.strerror or error}.") from error

    def _connect(self) -> urllib3.PoolManager:
        if not self.route.proxy:
            return urllib3.PoolManager(ssl_context=self._context)
        try:
            parts = urllib3.util.parse_url(self.route.proxy)
            return urllib3.ProxyManager(
                parts._replace(auth=None).url,
                proxy_headers=urllib3.make_headers(
                    proxy_basic_auth=parts.auth and unquote(parts.auth)
                ),
                ssl_context=self._context,
                proxy_ssl_context=self._context,
            )
        except (exceptions.HTTPError, ValueError):
            raise self._proxy_failure("it is not an http:// or https:// address") from None


@functools.lru_cache(maxsize=1)
def _tls_context(ca_file: str, _version: int) -> ssl.SSLContext:
    """The system's trust store, and the CA file as well."""
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca_file:
        with open(ca_file, "rb") as file:
            data = file.read(MAX_ANSWER)
        if b"-----BEGIN" in data:
            context.load_verify_locations(cafile=ca_file)
        else:
            context.load_verify_locations(cadata=data or b"empty")
    return context


def _causes(error: BaseException) -> list[BaseException]:
    """The error and those inside it, outermost first."""
    chain = [error]
    while len(chain) < 10:
        wrapped = (arg for arg in chain[-1].args if isinstance(arg, BaseException))
        inner = chain[-1].__cause__ or next(wrapped, None)
        if inner is None:
            break
        chain.append(inner)
    return chain
