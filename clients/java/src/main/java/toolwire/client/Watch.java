package toolwire.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Deadline;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import java.time.Duration;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongFunction;
import toolwire.v1.RunEvent;

/** Joins the streams of a stored run into one. It opens each after the last event so far. */
final class Watch implements Iterator<RunEvent> {
  private static final long FIRST_PAUSE_MS = 100;
  private static final long LONGEST_PAUSE_MS = 5000;

  private final Context context = Context.current();
  private final ManagedChannel connection;
  private final Deadline deadline;
  private final LongFunction<Iterator<RunEvent>> open;
  private Iterator<RunEvent> stream;
  private long after;
  private long pauseMs = FIRST_PAUSE_MS;
  private boolean ended;

  /** The deadline covers every stream, and may be null. */
  Watch(
      ManagedChannel connection,
      Deadline deadline,
      long after,
      LongFunction<Iterator<RunEvent>> open) {
    this.connection = connection;
    this.deadline = deadline;
    this.after = after;
    this.open = open;
  }

  @Override
  public boolean hasNext() {
    while (true) {
      if (stream == null) {
        context.run(() -> stream = open.apply(after));
      }
      try {
        return ToolwireClient.call(stream::hasNext);
      } catch (ToolwireException failure) {
        if (ended) {
          return false;
        }
        if (!failure.code().equals("Unavailable") && !failure.code().equals("Overloaded")) {
          throw failure;
        }
        var status = pauseAfter(failure);
        if (!status.isOk()) {
          var why = status.getDescription() + ". The last try failed with " + failure.getMessage();
          throw ToolwireException.from(status.withDescription(why).asException());
        }
        // By itself gRPC leaves a server that was down alone for up to two minutes.
        connection.resetConnectBackoff();
        stream = null;
      }
    }
  }

  @Override
  public RunEvent next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    var event = stream.next();
    after = event.getSequence();
    pauseMs = FIRST_PAUSE_MS;
    ended = event.hasRunCompleted() || event.hasRunFailed();
    return event;
  }

  /** Returns OK when it is time for another try, or else the status to end with. */
  private Status pauseAfter(ToolwireException failure) {
    if (connection.isShutdown()) {
      return Status.CANCELLED.withDescription("The client was closed");
    }
    // The pause varies, so that a lost replica's watchers do not return together.
    var varied = ThreadLocalRandom.current().nextLong(pauseMs / 2, pauseMs);
    var wait = Math.max(varied, failure.retryAfter().orElse(Duration.ZERO).toMillis());
    var remaining = deadline == null ? Long.MAX_VALUE : deadline.timeRemaining(MILLISECONDS);
    pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);

    var cancelled = new CountDownLatch(1);
    Context.CancellationListener listener = ignored -> cancelled.countDown();
    context.addListener(listener, Runnable::run);
    try {
      if (cancelled.await(Math.min(wait, remaining), MILLISECONDS)) {
        return Contexts.statusFromCancelled(context);
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return Status.CANCELLED.withDescription("The thread was interrupted");
    } finally {
      context.removeListener(listener);
    }
    return wait < remaining
        ? Status.OK
        : Status.DEADLINE_EXCEEDED.withDescription("The timeout passed");
  }
}
