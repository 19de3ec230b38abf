package registry

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

const (
	// maxClockFailures is how often in a row a backend that answers other calls
	// may fail to report its time before writes go ahead on the local clock.
	maxClockFailures = 2

	// maxLocalLead is how far the local clock may be ahead of the first reading
	// and still count as right, however slow that reading was.
	maxLocalLead = 10 * time.Millisecond
)

// clock follows the backend's clock. It holds the last reading of that clock,
// and adds the local time that has passed since. Readings travel in the batches
// of other calls, so they cost no round trip and need no goroutine.
type clock struct {
	local    func() time.Time
	injected bool          // local is Config.Now, and the backend is never asked
	maxAge   time.Duration // between readings

	mu       sync.Mutex
	reading  time.Time // the backend's time at readAt; zero before the first reading
	readAt   time.Time
	askedAt  time.Time
	failures int  // since the last reading, while bucket 0 answered other calls
	warned   bool // since the last reading
}

func (c *clock) now() time.Time {
	if c.injected {
		return c.local()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.at(c.local())
}

func (c *clock) at(local time.Time) time.Time {
	if c.reading.IsZero() {
		return local
	}
	return c.reading.Add(local.Sub(c.readAt))
}

// isKnown reports whether writes may use this clock: the backend's time has been
// read, or has proved unavailable.
func (c *clock) isKnown() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known()
}

func (c *clock) known() bool {
	return c.injected || !c.reading.IsZero() || c.failures >= maxClockFailures
}

// isDue reports whether the backend should be asked for its time.
func (c *clock) isDue() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.due()
}

func (c *clock) due() bool {
	if c.injected {
		return false
	}
	// The monotonic clock stops while a machine is suspended, so ask the wall clock too.
	now := c.local()
	return !c.known() || max(now.Sub(c.askedAt), now.Round(0).Sub(c.askedAt).Abs()) >= c.maxAge
}

// claim is isDue for a caller that will then ask, so that other callers need not.
func (c *clock) claim() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	due := c.due()
	if due {
		c.askedAt = c.local()
	}
	return due
}

// claimForLookup is claim for a caller that can do without the time. Until the
// first reading, only the look-ups of one hedge delay in every second ask, so
// that a bucket 0 that hangs does not slow them all.
func (c *clock) claimForLookup() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.due() {
		return false
	}
	now := c.local()
	if age := now.Sub(c.askedAt); !c.known() && age < time.Second {
		return age < maxHedgeDelay
	}
	c.askedAt = now
	return true
}

// set takes a time that the backend read after the local time sent. By now its
// clock shows at least that, and at most a round trip more. An estimate between
// the two is kept, so that a slow reply cannot spoil a good one.
func (c *clock) set(reported, sent time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.local()
	estimate, lead := c.at(now).Round(0), now.Sub(sent)
	if c.reading.IsZero() {
		lead = min(lead, maxLocalLead)
	}
	if estimate.Before(reported) || estimate.After(reported.Add(lead)) {
		estimate = reported
	}
	c.reading, c.readAt, c.failures, c.warned = estimate, now, 0, false
}

// fail notes a failed reading. It returns a warning, unless one was given already.
func (c *clock) fail(bucketZeroAnswered bool) (warning string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if bucketZeroAnswered {
		c.failures++
	}
	if c.warned {
		return ""
	}
	c.warned = true
	if c.reading.IsZero() {
		return "registry: cannot read the backend's time; using the local clock"
	}
	return "registry: cannot read the backend's time; counting on from the last reading"
}

// readWithTime is runAll for a caller that needs the time next. The requests
// must only read, and the first must be on bucket 0. Unless that one fails, the
// clock is known afterwards.
func (r *Registry) readWithTime(ctx context.Context, requests ...request) ([]Result, error) {
	for {
		results := r.runAndAskTime(ctx, r.clock.claim(), requests...)
		known := r.clock.isKnown()
		if !known && results[0].Err == nil {
			results[0].Err = ctx.Err()
		}
		if known || results[0].Err != nil {
			return results, failures(requests, results)
		}
	}
}

// runAndAskTime sends requests as one batch. If ask is true, it adds a reading
// of the backend's clock, whose result it keeps to itself.
func (r *Registry) runAndAskTime(ctx context.Context, ask bool, requests ...request) []Result {
	if !ask {
		results, _ := r.runAll(ctx, requests)
		return results
	}
	sent, q := r.clock.local(), request{ScriptTime, 0, []string{format.Workers}, nil}
	results, _ := r.runAll(ctx, append(slices.Clip(requests), q))
	reported, err := parseTime(results[len(requests)])
	if err == nil {
		r.clock.set(reported, sent)
	} else if results[0].Err == nil && ctx.Err() == nil { // otherwise it says nothing about the time script
		if warning := r.clock.fail(requests[0].bucket == 0); warning != "" {
			r.log.WarnContext(ctx, warning, "error", q.failure(err))
		}
	}
	return results[:len(requests)]
}

func parseTime(result Result) (time.Time, error) {
	if result.Err != nil {
		return time.Time{}, result.Err
	}
	if len(result.Reply) == 2 {
		seconds, hasSeconds := format.ParseInteger(result.Reply[0])
		micros, hasMicros := format.ParseInteger(result.Reply[1])
		if hasSeconds && hasMicros {
			return time.Unix(seconds, micros*1000), nil
		}
	}
	return time.Time{}, errBadReply
}
