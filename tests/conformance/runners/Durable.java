import conformance.sdk.toolwire.client.ToolwireClient;
import conformance.sdk.toolwire.v1.ClientTool;
import conformance.sdk.toolwire.v1.ListRunsRequest;
import conformance.sdk.toolwire.v1.Run;
import conformance.sdk.toolwire.v1.StartRunRequest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Follows a script of calls on durable runs. */
class Durable {
  final ToolwireClient client;
  final Main.Step step;
  final List<String> events;
  final Set<String> started = new HashSet<>();
  final Map<String, Object> output = new HashMap<>();
  String runId = "unknown";
  String callId = "";
  long position;

  Durable(ToolwireClient client, Main.Step step, List<String> events) {
    this.client = client;
    this.step = step;
    this.events = events;
  }

  Object follow() {
    var conversation = step.conversation_id();
    for (var line : step.script()) {
      var text = line.get(1);
      switch (line.get(0)) {
        case "start" -> note(client.startRun(request(text)));
        case "watch" -> watch(text);
        case "get" -> note(client.getRun(runId));
        case "cancel" -> note(client.cancelRun(runId));
        case "approve" -> note(client.approveCall(runId, callId));
        case "deny" -> note(client.denyCall(runId, callId, text));
        case "answer" -> note(client.answerCall(runId, callId, text));
        case "fail" -> note(client.failCall(runId, callId, text, "SOLD_OUT"));
        case "list" -> {
          var filter = ListRunsRequest.newBuilder().setConversationId(conversation).setPageSize(1);
          output.put("inputs", client.listRuns(filter.build()).map(Run::getInput).toList());
        }
        case "conversation" -> read(conversation);
        case "delete" -> client.deleteConversation(conversation);
        default -> throw new IllegalArgumentException(line.get(0));
      }
    }
    return output;
  }

  StartRunRequest request(String input) {
    return StartRunRequest.newBuilder()
        .setAgent(step.name())
        .setInput(input)
        .setConversationId(step.conversation_id())
        .setRequestId(Objects.requireNonNullElse(step.request_id(), ""))
        .addClientTools(ClientTool.newBuilder().setName("lent").setDescription("The caller runs it."))
        .build();
  }

  void note(Run run) {
    if (started.add(run.getRunId())) {
      runId = run.getRunId();
      position = 0;
    }
    output.putAll(Map.of("state", run.getStateValue(), "runs", started.size()));
  }

  void read(String id) {
    var conversation = client.getConversation(id);
    var order = new StringBuilder();
    for (var message : conversation.getMessagesList()) {
      if (message.hasUser()) order.append(message.getUser().getText().charAt(0));
    }
    output.put("messages", conversation.getMessagesCount());
    output.put("order", order.toString());
    output.put("next_page_token", conversation.getNextPageToken());
  }

  void watch(String until) {
    try (var run = client.watchRun(runId, position)) {
      for (var event : run) {
        position = event.getSequence();
        callId = event.getToolCallWaiting().getCallId();
        if (event.hasRunStarted()) output.put("omitted", event.getRunStarted().getOmittedMessages());
        if (Main.note(event, events).equals(until)) return;
      }
      output.put("text", run.result().getText());
    }
  }
}
