package contract

import "time"

// Millis is an instant, in milliseconds since the Unix epoch. On the wire it lies between 0 and [MaxInteger].
type Millis int64

// MillisOf converts t, rounding down to a whole millisecond.
func MillisOf(t time.Time) Millis { return Millis(t.UnixMilli()) }

// Time converts m to a time in UTC.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)).UTC() }

// Add returns m moved by the whole milliseconds of d.
func (m Millis) Add(d time.Duration) Millis { return m + Millis(d.Milliseconds()) }

// Digest names content by its SHA-256, as "sha256:" and 64 lower-case hex digits.
type Digest string

// Platform is "os/arch" or "os/arch/variant" as container images spell it, such as "linux/arm/v7".
type Platform string

// PlatformUnknown stands for a node whose platform Docker does not report. Such a node is never a target.
const PlatformUnknown Platform = "unknown/unknown"
