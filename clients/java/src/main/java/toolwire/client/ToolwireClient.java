package toolwire.client;

import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptors;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import toolwire.v1.Agent;
import toolwire.v1.AgentServiceGrpc;
import toolwire.v1.InvokeToolRequest;
import toolwire.v1.ListAgentsRequest;
import toolwire.v1.ListToolsRequest;
import toolwire.v1.RunAgentRequest;
import toolwire.v1.Tool;
import toolwire.v1.ToolServiceGrpc;

/**
 * A connection to a server, safe to share between threads.
 *
 * <p>Each {@code with} method returns a cheap view of the same connection: keep it for every call,
 * or use it for one. A call passes on the current OpenTelemetry context, and is cancelled with its
 * {@link io.grpc.Context} or when its thread is interrupted.
 */
public final class ToolwireClient implements AutoCloseable {
  private final ManagedChannel connection;
  private final CallSettings settings;

  private ToolwireClient(ManagedChannel connection, CallSettings settings) {
    this.connection = connection;
    this.settings = settings;
  }

  /** Connects to "host:port" in plain text, at the first call. */
  public static ToolwireClient connect(String address) {
    return connect(address, InsecureChannelCredentials.create());
  }

  /** Connects with credentials, such as {@code TlsChannelCredentials.create()}. */
  public static ToolwireClient connect(String address, ChannelCredentials credentials) {
    return over(Grpc.newChannelBuilder(address, credentials).build());
  }

  /** Takes over a channel that you have configured. */
  public static ToolwireClient over(ManagedChannel connection) {
    return new ToolwireClient(connection, CallSettings.NONE);
  }

  /** Sends a bearer token. An empty one sends none. */
  public ToolwireClient withToken(String token) {
    var value = token.isBlank() ? "" : "Bearer " + token.strip();
    return new ToolwireClient(connection, settings.withHeader("authorization", value));
  }

  /** Sends a key by which a tool can recognise a repeat. */
  public ToolwireClient withIdempotencyKey(String key) {
    return new ToolwireClient(connection, settings.withHeader("idempotency-key", key));
  }

  /** Gives each call this long, from its own start. It reaches the tool as a deadline. */
  public ToolwireClient withTimeout(Duration timeout) {
    return new ToolwireClient(connection, settings.withTimeout(timeout));
  }

  /**
   * The channel to give to generated stubs, such as an app's typed service. Their calls carry this
   * client's settings. Read their failures with {@link ToolwireException#from}.
   */
  public Channel channel() {
    return ClientInterceptors.intercept(connection, settings);
  }

  /** Calls a tool by name with a JSON object, and returns its output as one. */
  public String invoke(String name, String argumentsJson) {
    var request = InvokeToolRequest.newBuilder().setName(name).setArgumentsJson(argumentsJson);
    var tools = ToolServiceGrpc.newBlockingStub(channel());
    return call(() -> tools.invokeTool(request.build())).getOutputJson();
  }

  /** All the tools that the caller may use, in name order. */
  public List<Tool> listTools() {
    var stub = ToolServiceGrpc.newBlockingStub(channel());
    var request = ListToolsRequest.newBuilder();
    var tools = new ArrayList<Tool>();
    do {
      var page = call(() -> stub.listTools(request.build()));
      tools.addAll(page.getToolsList());
      request.setPageToken(page.getNextPageToken());
    } while (!request.getPageToken().isEmpty());
    return tools;
  }

  /** All the agents that the caller may run, in name order. */
  public List<Agent> listAgents() {
    var stub = AgentServiceGrpc.newBlockingStub(channel());
    var request = ListAgentsRequest.newBuilder();
    var agents = new ArrayList<Agent>();
    do {
      var page = call(() -> stub.listAgents(request.build()));
      agents.addAll(page.getAgentsList());
      request.setPageToken(page.getNextPageToken());
    } while (!request.getPageToken().isEmpty());
    return agents;
  }

  /** Starts a run of an agent. Close it, with try-with-resources. */
  public Run run(String agent, String input) {
    return run(RunAgentRequest.newBuilder().setAgent(agent).setInput(input).build());
  }

  /** Starts a run that may have history or limits. */
  public Run run(RunAgentRequest request) {
    return new Run(() -> AgentServiceGrpc.newBlockingStub(channel()).runAgent(request));
  }

  /** Ends the connection, for every view of it, and the calls on it. */
  @Override
  public void close() {
    connection.shutdownNow();
  }

  static <T> T call(Supplier<T> rpc) {
    try {
      return rpc.get();
    } catch (StatusRuntimeException failure) {
      throw ToolwireException.from(failure);
    }
  }
}
