"""The instruments, named and bucketed as OpenTelemetry's conventions say."""

from opentelemetry import metrics

# A proxy: it follows whichever provider the process installs, before or after this import.
_meter = metrics.get_meter("toolwire")

_GEN_AI_SECONDS = [0.01 * 2**n for n in range(14)]
_RPC_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10]


def _histogram(name: str, unit: str, description: str, buckets: list[float]) -> metrics.Histogram:
    return _meter.create_histogram(
        name, unit, description, explicit_bucket_boundaries_advisory=buckets
    )


rpc_duration = _histogram("rpc.server.call.duration", "s", "Inbound RPCs.", _RPC_SECONDS)
http_duration = _histogram("http.server.request.duration", "s", "HTTP requests.", _RPC_SECONDS)
tool_duration = _histogram("gen_ai.execute_tool.duration", "s", "Tool calls.", _GEN_AI_SECONDS)
run_duration = _histogram("gen_ai.invoke_agent.duration", "s", "Agent runs.", _GEN_AI_SECONDS)
chat_duration = _histogram(
    "gen_ai.client.operation.duration", "s", "Model requests.", _GEN_AI_SECONDS
)
token_usage = _histogram(
    "gen_ai.client.token.usage", "{token}", "Tokens of a model request.", [4**n for n in range(14)]
)
