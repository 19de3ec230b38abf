package contract

import "time"

func timely(observedAt Millis, now time.Time) bool {
	at := MillisOf(now)
	return at.Add(-MaxPastAge) <= observedAt && observedAt <= at.Add(MaxFutureSkew)
}
