"""An HTTP request's span and duration."""

from collections.abc import Callable

from opentelemetry import propagate
from opentelemetry.trace import SpanKind
from starlette.requests import Request

from toolwire.errors import Failure
from toolwire.telemetry.spans import Attributes, Operation, http_duration
from toolwire.web.convert import http_status


class HttpOperation(Operation):
    """`sent` gives the response's status, once that has left."""

    def __init__(self, request: Request, route: str, sent: Callable[[], int | None]) -> None:
        attributes: Attributes = {
            "http.request.method": request.method,
            "http.route": route,
            "url.scheme": request.scope["scheme"],
        }
        parent = propagate.extract(dict(request.headers.items()))
        super().__init__(f"{request.method} {route}", attributes, SpanKind.SERVER, parent)
        self.measure(http_duration, attributes)
        self._sent = sent

    def finish(self, error: BaseException | None) -> None:
        outcome = http_status(error) if isinstance(error, Failure) else None
        if status := self._sent() or outcome:
            self.span.set_attribute("http.response.status_code", status)
            self._labels["http.response.status_code"] = status
        # A caller's mistake, or its leaving, is no error of the server's.
        if outcome and outcome >= 500:
            super().finish(error)
