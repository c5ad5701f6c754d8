"""Finds the model that "provider/name" means."""

from toolwire.errors import StartupError
from toolwire.models.chat_completions import ChatCompletionsModel
from toolwire.models.interface import Model

_PROVIDERS = {"openai-chat": ChatCompletionsModel}


def resolve_model(model: str | Model, owner: str) -> Model:
    if isinstance(model, Model):
        return model
    provider, _, name = str(model).partition("/")
    if provider not in _PROVIDERS or not name.strip():
        raise StartupError(
            f"{owner} has the model {model!r}. Pass a Model, or write provider/name "
            f"with one of these providers: {', '.join(_PROVIDERS)}."
        )
    return _PROVIDERS[provider](name)
