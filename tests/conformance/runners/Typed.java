import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.ByteString;
import conformance.sdk.toolwire.client.Responses;
import conformance.sdk.toolwire.client.ToolwireClient;
import conformance.sdk.toolwire.client.ToolwireException;
import conformance.sdk.v1.*;
import io.grpc.StatusRuntimeException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** Takes the steps that are about streams, files and typed agents. */
class Typed {
  final ToolwireClient client;
  final Main.Step step;
  final List<String> events;
  final List<String> numbers = new ArrayList<>();

  Typed(ToolwireClient client, Main.Step step, List<String> events) {
    this.client = client;
    this.step = step;
    this.events = events;
  }

  Object streamTool() {
    var output = new HashMap<String, Object>();
    try (var stream = client.streamTool(step.name(), step.input())) {
      for (var event : stream) {
        Main.note(events.size() + 1, event.getEventCase(), events);
        if (event.hasProgress()) {
          var progress = event.getProgress();
          output.put("progress", progress.getMessage() + " " + progress.getFraction());
        } else if (event.hasCompleted()) {
          output.putAll(parse(event.getCompleted().getOutputJson()).asMap());
        } else if (leavesAt(parse(event.getItem().getOutputJson()).get("number").getAsLong())) {
          break;
        }
      }
    }
    output.put("numbers", String.join(" ", numbers));
    return output;
  }

  Object stream() {
    var tools = ToolServiceGrpc.newBlockingStub(client.channel());
    var request = Main.fill(WatchRowsRequest.newBuilder(), parse(step.input())).build();
    try (var rows = Responses.of(() -> tools.watchRows(request))) {
      for (var row : rows) {
        events.add(events.size() + 1 + " item");
        if (leavesAt(row.getNumber())) break;
      }
    }
    return Map.of("numbers", String.join(" ", numbers));
  }

  Object mirror() throws NoSuchAlgorithmException {
    var data = new byte[step.size()];
    for (var i = 0; i < data.length; i++) data[i] = (byte) (i % 251);
    var file = File.newBuilder().setData(ByteString.copyFrom(data)).setMediaType("application/pdf");
    var request = MirrorRequest.newBuilder().setFile(file).build();
    var mirrored = ToolServiceGrpc.newBlockingStub(client.channel()).mirror(request).getFile();
    var digest = MessageDigest.getInstance("SHA-256").digest(mirrored.getData().toByteArray());
    return Map.of("sha256", HexFormat.of().formatHex(digest));
  }

  Object run() {
    var agents = AgentServiceGrpc.newBlockingStub(client.channel());
    var request = RunObedientRequest.newBuilder().setInput(step.input()).build();
    var text = "";
    try (var run = Responses.of(() -> agents.runObedient(request))) {
      for (var event : run) {
        Main.note(event.getSequence(), event.getEventCase(), events);
        if (event.hasToolCallStarted() && step.leave() && Main.STDIN.nextLine() != null) break;
        text = event.getRunCompleted().getText();
      }
    }
    return Map.of("text", text);
  }

  Object watch() {
    var agents = AgentServiceGrpc.newBlockingStub(client.channel());
    var request = WatchObedientRequest.newBuilder().setRunId("unknown");
    if (!step.input().isEmpty()) {
      var start = StartObedientRequest.newBuilder().setInput(step.input()).build();
      try {
        request.setRunId(agents.startObedient(start).getRunId());
      } catch (StatusRuntimeException failure) {
        throw ToolwireException.from(failure);
      }
    }
    var text = "";
    for (var until : List.of("run_started", "")) {
      try (var watch = Responses.of(() -> agents.watchObedient(request.build()))) {
        for (var event : watch) {
          request.setAfterSequence(event.getSequence());
          if (Main.note(event.getSequence(), event.getEventCase(), events).equals(until)) break;
          text = event.getRunCompleted().getText();
        }
      }
    }
    return Map.of("text", text);
  }

  boolean leavesAt(long number) {
    numbers.add(Long.toString(number));
    return step.leave() && numbers.size() == 3 && Main.STDIN.nextLine() != null;
  }

  static JsonObject parse(String json) {
    return JsonParser.parseString(json).getAsJsonObject();
  }
}
