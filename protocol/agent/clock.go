package agent

import (
	"log/slog"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// notableOffset is the clock offset from which the agent warns.
const notableOffset = 5 * time.Second

// clockOffset returns how far the node's clock is ahead of the controller's, at least.
//
// The controller stamped the receipt at some moment in a window that ends at now, by the node's clock.
// A stamp inside the window proves no offset. For any other, the offset is its distance from the window.
func clockOffset(receipt contract.ObservationV2Response, now time.Time, window time.Duration) time.Duration {
	stamp := max(receipt.AcceptedAt, receipt.RejectedAt).Time() // the other one is 0
	if ahead := now.Add(-window).Sub(stamp); ahead > 0 {
		return ahead.Truncate(time.Millisecond)
	}
	return min(0, now.Sub(stamp)).Truncate(time.Millisecond)
}

// clockLog logs a notable clock offset: at once, then once a minute, and when it ends.
type clockLog struct {
	log      *slog.Logger
	loggedAt time.Time // zero while the clocks agree
}

func (c *clockLog) note(offset, window time.Duration) {
	switch notable := offset.Abs() >= notableOffset; {
	case notable && time.Since(c.loggedAt) >= time.Minute:
		side := "ahead of"
		if offset < 0 {
			side = "behind"
		}
		c.log.Warn("this node's clock is "+side+" the controller's", "offset", offset)
		c.loggedAt = time.Now()
	case !notable && window < notableOffset && !c.loggedAt.IsZero(): // a long window can hide an offset
		c.log.Info("this node's clock agrees with the controller's again", "offset", offset)
		c.loggedAt = time.Time{}
	}
}
