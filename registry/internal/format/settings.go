package format

import "fmt"

// MaxBuckets is the highest bucket count.
const MaxBuckets = 1024

// Settings is what the processes of a registry share. The zero value stands for
// none stored. A turn is the time from the start of one sweep to that of the next.
type Settings struct {
	Buckets int // that workers write
	Filling int // Buckets at the start of this turn
	Filled  int // that have every live worker, and that look-ups may read

	Lease     int64 // the longest lease of a session in this turn
	LastLease int64 // the same in the turn before

	SweptAt   int64 // the start of this turn
	Forgotten int64 // the latest DrainAt of a drain that a sweep has deleted
}

func (s Settings) String() string {
	return fmt.Sprintf(`{"buckets":%d,"filling":%d,"filled":%d,"lease":%d,"lastLease":%d,"sweptAt":%d,"forgotten":%d}`,
		s.Buckets, s.Filling, s.Filled, s.Lease, s.LastLease, s.SweptAt, s.Forgotten)
}

// ParseSettings reads a member that is missing or out of range as 0.
func ParseSettings(text string) Settings {
	object := ParseObject(text)
	member := func(name string, limit int64) int64 {
		if n, _ := object.Integer(name); n <= limit {
			return n
		}
		return 0
	}
	buckets := member("buckets", MaxBuckets)
	return Settings{
		Buckets: int(buckets), Filling: int(member("filling", buckets)), Filled: int(member("filled", buckets)),
		Lease: member("lease", Day), LastLease: member("lastLease", Day),
		SweptAt: member("sweptAt", MaxInteger), Forgotten: member("forgotten", MaxInteger),
	}
}

// Day is a day in milliseconds.
const Day = 24 * 60 * 60 * 1000
