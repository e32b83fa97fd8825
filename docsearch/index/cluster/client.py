"""Requests to the cluster: verified TLS, retries with back-off, and failures in plain words."""

import json
import logging
import os
import time
from collections.abc import Iterator
from typing import Any

from opensearchpy import OpenSearch, exceptions

from docsearch.errors import BadInputError, UnavailableError
from docsearch.settings import Settings

# Its log lines and tracebacks would repeat ours, with whole request bodies.
logging.getLogger("opensearch").setLevel(logging.CRITICAL)

RETRYABLE = (429, 502, 503, 504)
_TIMEOUT_SECONDS = 60
_ASKING_SECONDS = 10


class RefusedError(UnavailableError):
    def __init__(self, message: str, status: int | str, kind: str) -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind


def back_off(seconds: float) -> Iterator[None]:
    """Yields once for each attempt, with growing pauses between them."""
    end, pause = time.monotonic() + seconds, 0.05
    yield
    while time.monotonic() + pause < end:
        time.sleep(pause)
        pause = min(2 * pause, 2)
        yield


class Client:
    def __init__(self, settings: Settings) -> None:
        assert settings.opensearch
        self.url = settings.opensearch
        user, password = (os.environ.get(f"DOCSEARCH_OPENSEARCH_{name}", "") for name in ("USER", "PASSWORD"))
        if settings.opensearch_ca and not settings.opensearch_ca.is_file():
            raise BadInputError(f"--opensearch-ca: no such file: {settings.opensearch_ca}")
        self._client = OpenSearch(
            self.url.split(","),
            http_auth=(user, password) if user else None,
            verify_certs=True,
            ca_certs=str(settings.opensearch_ca) if settings.opensearch_ca else None,
            max_retries=self.url.count(","),  # Each node once.
            retry_on_status=(),
            pool_maxsize=16,
        )

    def ask(self, method: str, path: str, body: object = None, **params: str) -> Any:
        """For a reader, who would rather be told than kept waiting."""
        return self._request(method, path, body, params, patience=1.5, timeout=_ASKING_SECONDS)

    def tell(self, method: str, path: str, body: object = None, **params: str) -> Any:
        """For a writer. Every write can be repeated safely."""
        return self._request(method, path, body, params, patience=30, timeout=_TIMEOUT_SECONDS)

    def _request(
        self, method: str, path: str, body: object, params: dict[str, str], patience: float, timeout: int
    ) -> Any:
        data = body if body is None or isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
        for _ in back_off(patience):
            try:
                return self._client.transport.perform_request(
                    method, path, {**params, "request_timeout": timeout}, data
                )
            except exceptions.SSLError:
                raise UnavailableError(
                    f"The certificate of OpenSearch at {self.url} cannot be verified. "
                    "Name its authority with --opensearch-ca."
                ) from None
            except exceptions.ConnectionError:
                raise UnavailableError(
                    f"OpenSearch at {self.url} does not answer. Check that it runs, and the URL."
                ) from None
            except exceptions.TransportError as error:
                refusal = self._refusal(error)
                if error.status_code not in RETRYABLE:
                    raise refusal from None
            except exceptions.SerializationError:
                raise UnavailableError(f"{self.url} does not answer as OpenSearch does. Check the URL.") from None
        raise refusal

    def _refusal(self, error: exceptions.TransportError) -> RefusedError:
        status = error.status_code
        if status in (401, 403) and "block" not in str(error.error):
            # Nothing of the reply is repeated: a proxy may echo the credentials.
            message = "refused the credentials. Set DOCSEARCH_OPENSEARCH_USER and DOCSEARCH_OPENSEARCH_PASSWORD"
            return RefusedError(f"OpenSearch at {self.url} {message}.", status, "")
        cause = error.info.get("error") if isinstance(error.info, dict) else None
        cause = (cause.get("root_cause") or [cause])[0] if isinstance(cause, dict) else {}
        reason = f"{cause.get('type', '')}: {str(cause.get('reason'))[:200]}" if cause else "no reason given"
        return RefusedError(f"OpenSearch at {self.url} answered {status} ({reason}).", status, cause.get("type", ""))
