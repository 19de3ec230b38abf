package registry

import (
	"context"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// standing is what a session knows of its client's drain.
type standing struct {
	drained   bool
	deadline  int64
	undrained int64 // the client's last undrain before that drain

	readAt    time.Time // when this was last read, by the local clock
	readUntil int64     // any drain that the session has not read was set at or after this
}

// sweepProbes change nothing. They make a backend or a Redis user that could not
// sweep fail at the first Register, where the error is seen.
var sweepProbes = []request{
	onHash(ScriptScan, 0, format.SettingsHash, "0", "1"),
	onHash(ScriptSwap, 0, format.SettingsHash),
	pruneRequest(0, "0", "1", "lists", "", "[]"),
}

// checkIn reads the client's drain and the settings. It returns the reason if
// the session must end.
func (l *lease) checkIn(ctx context.Context) error {
	r, s := l.reg, &l.standing
	q := request{ScriptCheckIn, 0, []string{format.Workers, format.ClientConfig, format.ClientMetadata, format.SettingsHash}, []string{l.record.ClientID}}
	requests := []request{q}
	if !r.verified.Load() {
		requests = append(requests, sweepProbes...)
	}
	sentAt := r.clock.local()
	results, err := r.readWithTime(ctx, requests...)
	reply, forgotten := results[0].Reply, int64(0)
	if err == nil && len(reply) < 4 {
		err = q.failure(errBadReply)
	}
	if err == nil {
		s.read(reply[3], reply[4:])
		forgotten = format.ParseSettings(reply[0]).Forgotten
	}

	// The second test of an absence is for a machine that was suspended, and for a
	// wrong clock that let a sweep delete a drain early.
	now, maxAway := r.now(), time.Duration(max(format.Day, 3*r.lease))*time.Millisecond
	switch {
	case s.deadline != format.NoTime && now >= s.deadline:
		return ErrDrained
	case !s.readAt.IsZero() && (r.clock.local().Sub(s.readAt) >= maxAway || forgotten >= s.readUntil):
		return ErrExpired
	case err != nil:
		return err
	}
	r.verified.Store(true)
	s.readAt = sentAt
	s.readUntil = max(s.readUntil, now-r.clock.local().Sub(sentAt).Milliseconds(), forgotten+1)
	if reply[2] == "0" && l.record.Metadata != "" {
		l.entries = "" // only register stores the client's metadata
	}
	return r.join(ctx, reply[0], reply[1] != "0")
}

// read takes the client's last undrain, and its drain config if it has one. Only
// an undrain ends a drain: a config that is merely absent was lost.
func (s *standing) read(lastUndrain string, config []string) {
	undrained, _ := format.ParseInteger(lastUndrain)
	if len(config) > 0 {
		s.drained, s.deadline, s.undrained = true, format.ParseDrain(config[0]).Deadline, undrained
	} else if !s.drained || undrained > s.undrained {
		s.drained, s.deadline, s.undrained = false, format.NoTime, undrained
	}
}
