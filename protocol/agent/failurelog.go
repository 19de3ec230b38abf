package agent

import (
	"errors"
	"log/slog"
	"time"
)

// failureLog logs a recurring failure: at once, then once a minute, and when it ends.
type failureLog struct {
	log      *slog.Logger
	activity string
	failures int
	loggedAt time.Time
}

// note records the outcome of one attempt, where nil is a success.
func (f *failureLog) note(err error) {
	if err == nil {
		if f.failures > 0 {
			f.log.Info(f.activity+" works again", "failures", f.failures)
		}
		f.failures = 0
		return
	}
	f.failures++
	if f.failures > 1 && time.Since(f.loggedAt) < time.Minute {
		return
	}
	attrs := []any{"error", err.Error(), "failures", f.failures}
	if panicked, ok := errors.AsType[*panicError](err); ok {
		attrs = append(attrs, "stack", panicked.stack)
	}
	f.log.Warn(f.activity+" failed", attrs...)
	f.loggedAt = time.Now()
}
