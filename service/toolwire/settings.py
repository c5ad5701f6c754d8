"""The server's settings, from arguments or TOOLWIRE_* variables."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from toolwire.errors import StartupError

# gRPC clients refuse a message over 4 MiB by default. This leaves room for the envelope.
RESPONSE_BYTES = 4 * 1024 * 1024 - 64 * 1024


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TOOLWIRE_", env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    host: str = "127.0.0.1"
    port: int = Field(50051, ge=0, le=65535)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    shutdown_grace: float = Field(20, ge=0)

    tool_timeout: PositiveFloat = 60
    max_json_depth: int = Field(64, ge=1, le=190)
    max_output_bytes: int = Field(RESPONSE_BYTES, ge=1024)
    max_batch_length: PositiveInt = 1000
    threads_per_tool: PositiveInt = 64

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, value: Any) -> Any:
        # Kubernetes sets TOOLWIRE_PORT=tcp://IP:PORT in every pod beside a Service named toolwire.
        is_link = isinstance(value, str) and value.startswith("tcp://")
        return cls.model_fields["port"].default if is_link else value

    @field_validator("log_level", mode="before")
    @classmethod
    def _ignore_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value


def load_settings(**values: Any) -> Settings:
    """Reads the environment. A value given here wins, unless it is None."""
    try:
        return Settings(**{name: value for name, value in values.items() if value is not None})
    except ValidationError as error:
        faults = [(str(fault["loc"][0]), fault["msg"]) for fault in error.errors()]
        raise StartupError(
            *(f"Setting {name} (TOOLWIRE_{name.upper()}): {message}." for name, message in faults)
        ) from None
