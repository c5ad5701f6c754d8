package toolwire

import (
	"iter"

	"toolwire/toolwirev1"
)

// Run is one run of an agent. Range over Events if you want them, then call Result.
// It is not safe for concurrent use: to stop it from elsewhere, cancel its context.
type Run struct {
	source source // nil once it has been read
	ending source // gives the final event to a watch that started after it
	last   *toolwirev1.RunEvent
	err    error
}

// Events yields the run's events in order, once. Leaving the loop early cancels the run,
// unless it is a durable one.
// The loop also ends when the call fails, which [Run.Result] then reports.
func (r *Run) Events() iter.Seq[*toolwirev1.RunEvent] {
	return func(yield func(*toolwirev1.RunEvent) bool) {
		source := r.source
		if source == nil {
			return
		}
		r.source = nil
		for event, err := range source {
			if r.err = err; err != nil {
				return
			}
			if r.last = event; !yield(event) {
				return
			}
		}
	}
}

// Result reads to the end, and returns the answer or an [*Error].
func (r *Run) Result() (*toolwirev1.RunCompleted, error) {
	for range r.Events() {
	}
	if r.last == nil && r.err == nil {
		r.source, r.ending = r.ending, nil
		for range r.Events() {
		}
	}
	switch {
	case r.last.GetRunCompleted() != nil:
		return r.last.GetRunCompleted(), nil
	case r.last.GetRunFailed() != nil:
		return nil, fromMessage(r.last.GetRunFailed().GetError())
	case r.err != nil:
		return nil, r.err
	}
	return nil, &Error{Code: Cancelled, Reason: "CANCELLED", Message: "The run was left early.", Effect: EffectUnknown}
}

type source = iter.Seq2[*toolwirev1.RunEvent, error]
