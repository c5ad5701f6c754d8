"""Several models that stand in for one another."""

from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, final

from toolwire.errors import Code, Failure, StartupError
from toolwire.models.interface import (
    AssistantMessage,
    Message,
    Model,
    ModelError,
    ModelReply,
    ModelRequest,
    TextListener,
    Usage,
)
from toolwire.models.providers import ProviderModel, require_takes
from toolwire.models.replay import is_damaged
from toolwire.schema.files import File
from toolwire.telemetry.logs import hiding_errors

_MARK = "toolwire.fallback "


@final
class FallbackModel(Model):
    """Asks its models in order, and goes to the next after a failure that another could avoid.

    Each is "provider/name" or a `Model`. It goes by the name of the first. A run asks the models
    itself and not through `respond`, so that each request has its own events and span.
    """

    def __init__(self, models: Sequence[str | Model]) -> None:
        if not (isinstance(models, list | tuple) and models):
            raise StartupError("FallbackModel takes a list of models, with at least one in it.")
        given = (each if isinstance(each, Model) else ProviderModel(each) for each in models)
        flat = [model for each in given for model in models_in(each)]
        self._members = [_Member(model, position) for position, model in enumerate(flat)]
        self.provider, self.name = flat[0].provider, flat[0].name

    async def respond(self, request: ModelRequest, on_text: TextListener) -> ModelReply:
        """Asks each model once. Text cannot be taken back here, so only the last one streams."""
        (*earlier, last), _ = usable_models(self)
        spent = Usage()
        try:
            for model in earlier:
                try:
                    with hiding_errors(Code.MODEL_FAILED, f"{model.name} failed unexpectedly."):
                        reply = await model.respond(request, _ignore)
                except Failure as failure:
                    if not another_could_avoid(failure):
                        raise
                    spent += failure.usage if isinstance(failure, ModelError) else Usage()
                    continue
                if reply.message.text:
                    await on_text(reply.message.text)
                break
            else:
                reply = await last.respond(request, on_text)
        except ModelError as error:
            error.usage += spent
            raise
        return replace(reply, usage=reply.usage + spent)

    def check(self) -> None:
        usable_models(self)

    def span_attributes(self) -> dict[str, Any]:
        return self._members[0].span_attributes()

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            for member in self._members:
                stack.push_async_callback(member.model.aclose)


def models_in(model: Model) -> Iterable[Model]:
    return [m.model for m in model._members] if isinstance(model, FallbackModel) else [model]


def usable_models(model: Model, files: Sequence[File] = ()) -> tuple[list[Model], Failure | None]:
    """The models to ask, in order, and why the first choice is not among them.

    Raises that failure if none of them passes its `check` and can take the files.
    """
    if not isinstance(model, FallbackModel):
        require_takes(model, files)
        return [model], None
    usable: list[Model] = []
    passed_over = None
    for member in model._members:
        try:
            member.model.check()
            require_takes(member.model, files)
            usable.append(member)
        except Failure as failure:
            if member is model._members[0]:
                passed_over = failure
    if passed_over and not usable:
        raise passed_over
    return usable, passed_over


def another_could_avoid(failure: Failure) -> bool:
    """A refusal stands: to ask until some model agrees would get round the provider's policy."""
    is_the_models = failure.code in (Code.MODEL_FAILED, Code.MODEL_KEY_MISSING)
    return is_the_models and failure.reason != "REFUSED"


class _Member(Model):
    """One of the models, which is shown only the `provider_state` that it wrote.

    Even two accounts with one provider cannot read each other's. The first model's has no label,
    so a conversation outlives putting that model in a `FallbackModel`, or taking it out.
    """

    def __init__(self, model: Model, position: int) -> None:
        self.model, self.provider, self.name = model, model.provider, model.name
        self._label = f"{_MARK}{position} {model.provider}/{model.name}\n" if position else ""

    async def respond(self, request: ModelRequest, on_text: TextListener) -> ModelReply:
        messages = tuple(map(self._with_own_state, request.messages))
        reply = await self.model.respond(replace(request, messages=messages), on_text)
        if not (state := reply.message.provider_state):
            return reply
        return replace(reply, message=replace(reply.message, provider_state=self._label + state))

    def _with_own_state(self, message: Message) -> Message:
        if not (isinstance(message, AssistantMessage) and (state := message.provider_state)):
            return message
        if not self._label:
            return replace(message, provider_state="") if state.startswith(_MARK) else message
        own = state.removeprefix(self._label) if state.startswith(self._label) else ""
        # The label has hidden it from the check of the run's history.
        return replace(message, provider_state="" if is_damaged(own) else own)

    def span_attributes(self) -> dict[str, Any]:
        return self.model.span_attributes()


async def _ignore(text: str) -> None:
    pass
