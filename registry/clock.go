package registry

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// maxLocalLead is how far the local clock may be ahead of the first reading and
// still count as right, however slow that reading was.
const maxLocalLead = 10 * time.Millisecond

// pacer picks one of many callers in each period.
type pacer struct {
	mu   sync.Mutex
	last time.Time
}

func (p *pacer) claim(now time.Time, period time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The monotonic clock stops while a machine is suspended, so ask the wall clock too.
	due := max(now.Sub(p.last), now.Round(0).Sub(p.last).Abs()) >= period
	if due {
		p.last = now
	}
	return due
}

// clock follows the backend's clock. It holds the last reading of that clock,
// and adds the local time that has passed since. Readings travel in the batches
// of other calls, so they cost no round trip and need no goroutine.
type clock struct {
	local    func() time.Time
	injected bool // local is Config.Now, and the backend is never asked
	readings pacer
	refused  atomic.Bool // the server has refused TIME

	mu      sync.Mutex
	reading time.Time // the backend's time at readAt; zero before the first reading
	readAt  time.Time
	lag     time.Duration // how far the reading may be behind
}

// now returns the earliest and the latest that the backend's clock may show.
func (c *clock) now() (earliest, latest time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	earliest = c.at(c.local())
	return earliest, earliest.Add(c.lag)
}

func (c *clock) at(local time.Time) time.Time {
	if c.reading.IsZero() {
		return local
	}
	return c.reading.Add(local.Sub(c.readAt))
}

// isKnown reports whether the clock may be used.
func (c *clock) isKnown() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.injected || !c.reading.IsZero() || c.refused.Load()
}

// set takes a time that the backend read after the local time sent. By now its
// clock shows at least that, and at most a round trip more. An estimate between
// the two is kept, so that a slow reply cannot spoil a good one.
func (c *clock) set(reported, sent time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.local()
	estimate, lead := c.at(now).Round(0), now.Sub(sent)
	latest := reported.Add(lead)
	if c.reading.IsZero() {
		lead = min(lead, maxLocalLead)
	}
	if estimate.Before(reported) || estimate.After(reported.Add(lead)) {
		estimate = reported
	}
	c.reading, c.readAt, c.lag = estimate, now, latest.Sub(estimate)
}

func (r *Registry) now() int64 {
	now, _ := r.clock.now()
	return now.UnixMilli()
}

// rewind reports whether the end of a lease, hold or quarantine, read before this
// call, is too far ahead for a right clock to have set it. It returns the latest
// end that such a clock could have set.
func (r *Registry) rewind(end int64) (limit int64, wrong bool) {
	_, latest := r.clock.now()
	lease := r.longestLease()
	limit = latest.UnixMilli() + lease
	return limit, end > limit+lease/3
}

// rewindEntry is rewind for the quarantine in an entry.
func (r *Registry) rewindEntry(text string) (shorter string, wrong bool) {
	entry, _ := format.ParseEntry(text)
	entry.QuarantinedUntil, wrong = r.rewind(entry.QuarantinedUntil)
	return entry.String(), wrong
}

// readWithTime is runAll for a caller that needs the time next. Unless it fails,
// the clock is known afterwards.
func (r *Registry) readWithTime(ctx context.Context, requests ...request) ([]Result, error) {
	if r.clock.readings.claim(r.clock.local(), r.timeout()) || !r.clock.isKnown() {
		return r.runAndAskTime(ctx, 0, requests...)
	}
	return r.runAll(ctx, requests)
}

// runAndAskTime is runAll with a reading of one bucket's clock. If that fails and
// there is no earlier one, so do the requests.
func (r *Registry) runAndAskTime(ctx context.Context, bucket int, requests ...request) ([]Result, error) {
	if r.clock.injected {
		return r.runAll(ctx, requests)
	}
	sent, q := r.clock.local(), onHash(ScriptTime, bucket, format.Workers)
	results, _ := r.runAll(ctx, append(slices.Clip(requests), q))
	reading, results := results[len(requests)], results[:len(requests)]
	var errs []error
	for _, result := range results {
		errs = append(errs, result.Err)
	}
	switch reported, ok := parseTime(reading.Reply); {
	case reading.Err == nil && ok:
		r.clock.set(reported, sent)
	case reading.Err == nil && len(reading.Reply) == 0:
		if !r.clock.refused.Swap(true) {
			r.log.WarnContext(ctx, "registry: the server refuses TIME; using the local clock")
		}
	case !r.clock.isKnown():
		err := cmp.Or(errors.Join(errs...), reading.Err, q.failure(errBadReply))
		return slices.Repeat([]Result{{Err: err}}, len(results)), err
	}
	return results, errors.Join(errs...)
}

func parseTime(reply []string) (time.Time, bool) {
	if len(reply) != 2 {
		return time.Time{}, false
	}
	seconds, hasSeconds := format.ParseInteger(reply[0])
	micros, hasMicros := format.ParseInteger(reply[1])
	return time.Unix(seconds, micros*1000), hasSeconds && hasMicros
}
