package registry

import (
	"context"
	"slices"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// lease is a session's side of the protocol: which script goes to which bucket,
// and when. It has no timer and no lock.
//
// Two buckets never route one field to different envs because of two rules
// here. A record goes to a mirror only after bucket 0 took it with every field
// bound to its env, so bucket 0 knows how long any mirror may route to it. And
// it goes there as a heartbeat only once that mirror has the entries that hold
// its quarantine.
type lease struct {
	reg          *Registry
	record       format.Record // what the worker wants, without the lease's members
	epoch        int64
	selfDraining bool
	deadline     int64 // of the drain, when last read

	entries  string       // epochEntriesJson of the last register; empty when one is due
	mirrored map[int]bool // buckets that have acknowledged a mirror since then
}

// grant is a record that bucket 0 has acknowledged.
type grant struct {
	record           format.Record
	text             string
	quarantinedUntil int64
	report           string // bucket 0's heartbeat reply; empty after a register
}

func (l *lease) setNamespaces(namespaces []string) error {
	record := l.record
	record.Namespaces = slices.Clone(namespaces)
	if err := checkRecord(record); err != nil {
		return err
	}
	l.record, l.entries = record, ""
	return nil
}

// renew gets a fresh lease from bucket 0, by heartbeat if that is enough.
func (l *lease) renew(ctx context.Context) (*grant, error) {
	// The config is read before a register too, so that a client past its
	// deadline does not displace another env only to end at once.
	config, err := l.reg.run(ctx, readClient(format.ClientConfig, l.record.ClientID))
	if err == nil {
		l.deadline = format.NoTime
		if len(config) > 0 {
			l.deadline = format.ParseDrain(config[0]).Deadline
		}
	}
	now := l.reg.now()
	if l.deadline != format.NoTime && now >= l.deadline {
		return nil, ErrDrained
	}
	if err != nil {
		return nil, err
	}
	if l.entries != "" {
		granted, err := l.heartbeat(ctx, now, len(config) > 0)
		if granted != nil || err != nil {
			return granted, err
		}
	}
	return l.register(ctx)
}

// heartbeat returns neither a grant nor an error if the session must register again.
func (l *lease) heartbeat(ctx context.Context, now int64, clientDraining bool) (*grant, error) {
	record := l.record
	record.Draining = l.selfDraining || clientDraining
	record.ExpiresAt = format.Expiry(now, l.reg.lease, l.deadline)
	text := format.WithLease(record.Unleased(), record.Draining, record.ExpiresAt)
	q := onBucket(ScriptHeartbeat, 0, text, format.Digits(now), "")
	reply, err := l.reg.run(ctx, q)
	if err != nil {
		return nil, err
	}
	if len(reply) != 1 {
		return nil, q.failure(errBadReply)
	}

	report := format.ParseObject(reply[0])
	envs, entries := format.ParseObject(report["bindings"]), format.ParseObject(report["epochs"])
	registered, current := format.ParseObject(l.entries), true
	for _, field := range record.Fields() {
		env, entry := envs.Text(field), entries.Text(field)
		if env != "" && env != record.Env {
			winner, _ := format.ParseEntry(entry)
			return nil, &DisplacedError{bindingOf(field, env, winner.Epoch)}
		}
		current = current && env != "" && entry == registered.Text(field)
	}
	if !current {
		return nil, nil
	}
	return &grant{record, text, latestQuarantine(registered), reply[0]}, nil
}

func (l *lease) register(ctx context.Context) (*grant, error) {
	// Until the reply comes, it is unknown which entries bucket 0 has.
	l.entries, l.mirrored = "", map[int]bool{}

	now, selfDraining := l.reg.now(), "0"
	if l.selfDraining {
		selfDraining = "1"
	}
	q := request{
		script: ScriptRegister,
		hashes: []string{format.Workers, format.Lists, format.ClientConfig, format.Bindings, format.Epochs, format.ClientMetadata},
		args:   []string{l.record.Unleased(), format.Digits(now), format.Digits(l.reg.lease), selfDraining, format.Digits(l.epoch)},
	}
	reply, err := l.reg.run(ctx, q)
	if err != nil {
		return nil, err
	}
	if len(reply) == 2 && reply[0] == "conflict" {
		if conflict, ok := format.ParseConflict(reply[1]); ok {
			return nil, &ConflictError{bindingOf(conflict.Field, conflict.Env, conflict.Epoch)}
		}
	}
	if len(reply) != 3 || reply[0] != "ok" {
		return nil, q.failure(errBadReply)
	}
	record, fault := format.ParseRecord(reply[1])
	if fault != nil {
		return nil, q.failure(errBadReply)
	}

	// A drain may have been set since the config was read.
	if record.ExpiresAt <= now {
		return nil, ErrDrained
	}
	if record.ExpiresAt < now+l.reg.lease {
		l.deadline = record.ExpiresAt
	}
	l.entries = reply[2]
	return &grant{record: record, text: reply[1], quarantinedUntil: latestQuarantine(format.ParseObject(l.entries))}, nil
}

// spread sends a grant to every other bucket, in one batch.
func (l *lease) spread(ctx context.Context, granted *grant) error {
	now := format.Digits(l.reg.now())
	requests := make([]request, l.reg.Buckets()-1)
	for i := range requests {
		if bucket := i + 1; l.mirrored[bucket] {
			requests[i] = onBucket(ScriptHeartbeat, bucket, granted.text, now, granted.report)
		} else {
			requests[i] = onBucket(ScriptMirror, bucket, granted.text, now, format.Digits(l.reg.lease), l.entries)
		}
	}
	results, err := l.reg.runAll(ctx, requests)
	for i, result := range results {
		if result.Err == nil {
			l.mirrored[requests[i].bucket] = true
		}
	}
	return err
}

// surrender deletes the record from every bucket, in one batch.
func (l *lease) surrender(ctx context.Context) error {
	requests := make([]request, l.reg.Buckets())
	for bucket := range requests {
		requests[bucket] = request{ScriptClose, bucket, []string{format.Workers, format.Lists}, []string{l.record.SessionID}}
	}
	_, err := l.reg.runAll(ctx, requests)
	return err
}

func latestQuarantine(entries format.Object) int64 {
	var until int64
	for field := range entries {
		entry, _ := format.ParseEntry(entries.Text(field))
		until = max(until, entry.QuarantinedUntil)
	}
	return until
}
