package format

import (
	"fmt"
	"strings"
)

// Entry is the value of a field in bindepochs.
type Entry struct {
	Epoch            int64
	Since            int64
	QuarantinedUntil int64 // 0 when there was no quarantine
}

func (e Entry) String() string {
	return fmt.Sprintf(`{"epoch":%d,"since":%d,"quarantinedUntil":%d}`, e.Epoch, e.Since, e.QuarantinedUntil)
}

// ParseEntry reads an entry as String writes it. Only scripts write entries, so
// no other spelling is accepted.
func ParseEntry(text string) (Entry, bool) {
	rest, opens := strings.CutPrefix(text, `{"epoch":`)
	rest, closes := strings.CutSuffix(rest, "}")
	epochText, rest, _ := strings.Cut(rest, `,"since":`)
	sinceText, untilText, _ := strings.Cut(rest, `,"quarantinedUntil":`)
	epoch, hasEpoch := ParseInteger(epochText)
	since, hasSince := ParseInteger(sinceText)
	until, hasUntil := ParseInteger(untilText)
	if !opens || !closes || !hasEpoch || !hasSince || !hasUntil {
		return Entry{}, false
	}
	return Entry{Epoch: epoch, Since: since, QuarantinedUntil: until}, true
}

// Conflict is the subject of register's conflict message.
type Conflict struct {
	Field string
	Env   string
	Epoch int64
}

func (c Conflict) String() string {
	return c.Field + " is bound to " + c.Env + " at epoch " + Digits(c.Epoch)
}

// ParseConflict reads a conflict as String writes it.
func ParseConflict(message string) (Conflict, bool) {
	field, rest, _ := strings.Cut(message, " is bound to ")
	env, rest, _ := strings.Cut(rest, " at epoch ")
	epoch, ok := ParseInteger(rest)
	return Conflict{Field: field, Env: env, Epoch: epoch}, ok
}

// Drain is a value of client_config.
type Drain struct {
	DrainAt  int64 // NoTime when unreadable
	Deadline int64 // NoTime when unreadable
}

// NoTime stands for a time that is not set.
const NoTime = -1

func (d Drain) String() string {
	return fmt.Sprintf(`{"drainAt":%d,"deadline":%d}`, d.DrainAt, d.Deadline)
}

// ParseDrain reads what it can of a drain config. Even a corrupt one drains.
func ParseDrain(text string) Drain {
	object := ParseObject(text)
	member := func(name string) int64 {
		if at, ok := object.Integer(name); ok {
			return at
		}
		return NoTime
	}
	return Drain{DrainAt: member("drainAt"), Deadline: member("deadline")}
}

// Expiry returns the end of a lease that starts now: never after the deadline.
func Expiry(now, lease, deadline int64) int64 {
	if deadline == NoTime {
		return now + lease
	}
	return min(now+lease, deadline)
}

// IsLongDead reports whether a lease ran out three leases ago or more. That is
// how long an expired record is kept.
func IsLongDead(expiresAt, now, lease int64) bool { return now >= expiresAt+3*lease }
