"""How a model says that it failed."""

import math
import re

from toolwire.errors import Code, Failure
from toolwire.models.messages import Usage


class ModelError(Failure):
    """Raise this from `Model.respond` to tell the caller why the model failed.

    Args:
        reason: A cause that programs can match on, in upper snake case.
        retryable: Whether the same request may work if it is sent again.
        retry_after: The least seconds to wait before that.
        usage: What the failed attempt cost.
    """

    def __init__(
        self,
        message: str,
        reason: str | None = None,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        usage: Usage | None = None,
    ) -> None:
        if reason is not None and not re.fullmatch(r"[A-Z][A-Z0-9_]{0,62}", reason):
            raise ValueError(f"reason {reason!r} must be upper snake case, such as RATE_LIMITED.")
        if retry_after is not None and not 0 <= retry_after < math.inf:
            raise ValueError(f"retry_after {retry_after!r} must be a number of seconds.")
        super().__init__(Code.MODEL_FAILED, str(message), reason=reason, retry_after=retry_after)
        self.retryable = retryable
        self.usage = usage or Usage()


class MissingKeyError(Failure):
    """Raise this from `Model.check` to refuse a run as `ModelKeyMissing`."""

    def __init__(self, message: str) -> None:
        super().__init__(Code.MODEL_KEY_MISSING, str(message))
