package toolwire.client;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Deadline;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.opentelemetry.api.baggage.propagation.W3CBaggagePropagator;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapPropagator;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Adds headers, a deadline and the trace context to each call. It is immutable. */
final class CallSettings implements ClientInterceptor {
  static final CallSettings NONE = new CallSettings(Map.of(), null);

  // Reading OpenTelemetry's global propagator would stop the application from setting it later.
  private static final TextMapPropagator PROPAGATOR =
      TextMapPropagator.composite(
          W3CTraceContextPropagator.getInstance(), W3CBaggagePropagator.getInstance());

  private final Map<String, String> headers;
  private final Duration timeout;

  private CallSettings(Map<String, String> headers, Duration timeout) {
    this.headers = headers;
    this.timeout = timeout;
  }

  CallSettings withHeader(String name, String value) {
    if (!value.matches("[ -~]*")) {
      // gRPC would drop or alter the header, and might log it.
      throw new IllegalArgumentException("The " + name + " header must be printable ASCII.");
    }
    var changed = new HashMap<>(headers);
    changed.put(name, value);
    return new CallSettings(changed, timeout);
  }

  CallSettings withTimeout(Duration timeout) {
    return new CallSettings(headers, timeout);
  }

  /** The deadline of a call that starts now, or null if there is no timeout. */
  Deadline deadline() {
    return timeout == null
        ? null
        : Deadline.after(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
  }

  @Override
  public <Q, R> ClientCall<Q, R> interceptCall(
      MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
    if (options.getDeadline() == null) {
      options = options.withDeadline(deadline());
    }
    return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
      @Override
      public void start(Listener<R> listener, Metadata metadata) {
        PROPAGATOR.inject(Context.current(), metadata, CallSettings::putIfAbsent);
        headers.forEach((name, value) -> putIfAbsent(metadata, name, value));
        super.start(listener, metadata);
      }
    };
  }

  private static void putIfAbsent(Metadata metadata, String name, String value) {
    var key = Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    if (!value.isEmpty() && !metadata.containsKey(key)) {
      metadata.put(key, value);
    }
  }
}
