package toolwire.client;

import io.grpc.Status;
import java.util.Collections;
import java.util.Iterator;
import java.util.function.Supplier;
import toolwire.v1.RunCompleted;
import toolwire.v1.RunEvent;

/**
 * A run's events, which can be read once. A failed run ends with a {@code run_failed} event; only
 * {@link #result} throws for it. Any thread may close a run, and one at a time may read it.
 */
public final class Run implements Iterable<RunEvent>, AutoCloseable {
  private final Responses<RunEvent> events;
  private final Supplier<Iterator<RunEvent>> ending;
  private RunEvent last = RunEvent.getDefaultInstance();

  Run(Supplier<Iterator<RunEvent>> source) {
    this(source, Collections::emptyIterator);
  }

  /** {@code ending} gives the final event to a watch that started after it. */
  Run(Supplier<Iterator<RunEvent>> source, Supplier<Iterator<RunEvent>> ending) {
    this.events = Responses.of(source);
    this.ending = ending;
  }

  @Override
  public Iterator<RunEvent> iterator() {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return events.iterator().hasNext();
      }

      @Override
      public RunEvent next() {
        last = events.iterator().next();
        return last;
      }
    };
  }

  /** Reads to the end, and returns the answer or throws the run's error. */
  public RunCompleted result() {
    var rest = iterator();
    while (!last.hasRunCompleted() && !last.hasRunFailed() && rest.hasNext()) {
      rest.next();
    }
    if (last.getSequence() == 0) {
      events.start(ending).forEachRemaining(event -> last = event);
    }
    if (last.hasRunCompleted()) {
      return last.getRunCompleted();
    }
    if (last.hasRunFailed()) {
      throw new ToolwireException(last.getRunFailed().getError(), "", null);
    }
    var status = Status.CANCELLED.withDescription("The run was left early.");
    throw ToolwireException.from(status.asException());
  }

  /** Cancels the run, unless it has ended. For a durable run it ends only the watch. */
  @Override
  public void close() {
    events.close();
  }
}
