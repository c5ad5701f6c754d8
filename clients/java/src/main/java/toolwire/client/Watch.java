package toolwire.client;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;

/**
 * Joins the streams of a durable run into one call. It opens each after the last event so far. It
 * finds fields by name, since each typed agent has messages of its own.
 */
final class Watch<Q, R> extends RepeatedCall<Q, R> {
  /** Marks the calls of {@link ToolwireClient#watchRun}. */
  static final CallOptions.Key<Boolean> RECONNECTS =
      CallOptions.Key.createWithDefault("toolwire.reconnects", false);

  private ToolwireException lastFailure;
  private boolean ended;

  Watch(Connection connection, MethodDescriptor<Q, R> method, CallOptions options) {
    super(connection, method, options);
  }

  /** Only these are safe to ask for again. A tool's stream, whatever its name, would run twice. */
  static boolean isWatch(MethodDescriptor<?, ?> method, CallOptions options) {
    if (options.getOption(RECONNECTS)) {
      return true;
    }
    // Behind a gateway, another server may have a service of this name.
    return method.getFullMethodName().contains(".AgentService/Watch")
        && method.getSchemaDescriptor() instanceof ProtoMethodDescriptorSupplier schema
        && schema.getMethodDescriptor().getInputType().findFieldByName("after_sequence") != null
        && schema.getMethodDescriptor().getOutputType().findFieldByName("run_completed") != null;
  }

  @Override
  void attempt() {
    send();
  }

  @Override
  @SuppressWarnings("unchecked")
  void received(R response) {
    var event = (Message) response;
    var sequence = event.getField(field(event, "sequence"));
    var asked = (Message) request;
    request = (Q) asked.toBuilder().setField(field(asked, "after_sequence"), sequence).build();
    ended =
        event.hasField(field(event, "run_completed")) || event.hasField(field(event, "run_failed"));
    lastFailure = null;
  }

  @Override
  void failed(Status status, Metadata trailers) {
    var failure = ToolwireException.from(status.asException(trailers));
    var reason = reasonToStop();
    if (ended) {
      close(Status.OK, trailers);
    } else if (failure.code().equals("DeadlineExceeded")) {
      stopped(status);
    } else if (!mayPass(failure)) {
      close(status, trailers);
    } else if (reason != null) {
      stopped(reason);
    } else {
      lastFailure = failure;
      attemptAfter(pauseAfter(failure));
    }
  }

  @Override
  void stopped(Status status) {
    close(quoting(status, lastFailure), new Metadata());
  }

  private static FieldDescriptor field(Message message, String name) {
    return message.getDescriptorForType().findFieldByName(name);
  }
}
