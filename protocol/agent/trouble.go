package agent

import (
	"log/slog"
	"time"
)

// trouble logs a failure that recurs: at once, then once a minute, and when it is over.
type trouble struct {
	log      *slog.Logger
	activity string
	failures int
	loggedAt time.Time
}

func (t *trouble) note(err error) {
	if err == nil {
		if t.failures > 0 {
			t.log.Info(t.activity+" works again", "failures", t.failures)
		}
		t.failures = 0
		return
	}
	t.failures++
	if t.failures == 1 || time.Since(t.loggedAt) >= time.Minute {
		t.log.Warn(t.activity+" failed", "error", err.Error(), "failures", t.failures)
		t.loggedAt = time.Now()
	}
}
