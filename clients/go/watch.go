package toolwire

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc/status"

	"toolwire/toolwirev1"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// follow joins the streams that open gives into one. It opens each after the last event so far.
func follow(ctx context.Context, after int64, open func(after int64) source) source {
	return func(yield func(*toolwirev1.RunEvent, error) bool) {
		for pause := firstPause; ; pause = min(2*pause, longestPause) {
			var err error
			var ended bool
			for event, failed := range open(after) {
				if err = failed; err != nil {
					break
				}
				if !yield(event, nil) {
					return
				}
				after, pause = event.Sequence, firstPause
				ended = event.GetRunCompleted() != nil || event.GetRunFailed() != nil
			}
			if err == nil || ended {
				return
			}
			if err = waitToRetry(ctx, err, pause); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// waitToRetry returns nil when it is time for another try, or else the error to end with.
func waitToRetry(ctx context.Context, err error, pause time.Duration) error {
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Code != Unavailable && failure.Code != Overloaded {
		return err
	}
	select {
	// The pause varies, so that a lost replica's watchers do not return together.
	case <-time.After(max(pause-rand.N(pause/2), failure.RetryAfter)):
		return nil
	case <-ctx.Done():
		code := status.FromContextError(ctx.Err()).Code()
		return fromRPC(status.Errorf(code, "%v. The last try failed with %v", ctx.Err(), err))
	}
}
