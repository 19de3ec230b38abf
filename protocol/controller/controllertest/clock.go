package controllertest

import (
	"sync/atomic"
	"time"
)

const clockStart = 1_800_000_000 // in Unix seconds

// Clock is a fake clock that moves only when it is told to. The zero Clock shows 08:00 UTC on 15 January 2027. It is safe
// for concurrent use.
type Clock struct{ elapsed atomic.Int64 }

// Now returns the clock's time. Use it as the Now of a fleet, a controller or an agent.
func (c *Clock) Now() time.Time {
	return time.Unix(clockStart, c.elapsed.Load()).UTC()
}

// Advance moves the clock forward, or back if d is negative. It fires no timer.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }
