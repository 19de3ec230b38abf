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
// it always goes there together with its entries, so a mirror that has the
// record also has its quarantine, whatever that mirror has missed or lost.
//
//	blue:   ├── last lease ──┤ heldUntil
//	green:         ├── quarantine ──┤── routed ──▶
//	               register         max(register + one lease, heldUntil)
type lease struct {
	reg          *Registry
	record       format.Record // what the worker wants, without the lease's members
	epoch        int64
	selfDraining bool
	deadline     int64  // of the drain, when last read
	entries      string // epochEntriesJson of the last register; empty when one is due
	contested    bool   // a register is due because another env was found on a field
}

// grant is a record that bucket 0 has acknowledged.
type grant struct {
	record           format.Record
	text             string
	quarantinedUntil int64
}

func (l *lease) setNamespaces(namespaces []string) error {
	record := l.record
	record.Namespaces = slices.Clone(namespaces)
	if err := checkRecord(record); err != nil {
		return err
	}
	l.record, l.entries, l.contested = record, "", false
	return nil
}

// renew gets a fresh lease from bucket 0, by heartbeat if that is enough.
func (l *lease) renew(ctx context.Context) (*grant, error) {
	results, err := l.reg.readWithTime(ctx, readClient(format.ClientConfig, l.record.ClientID))
	config := results[0].Reply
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

	registered := format.ParseObject(l.entries)
	current, err := l.compare(registered, format.ParseObject(reply[0]))
	if !current {
		return nil, err
	}
	return &grant{record, text, latestQuarantine(registered)}, nil
}

// compare reports whether bucket 0 still has the bindings that register returned.
// Another env ends the session only if it has the epoch to displace it, and came
// later. Otherwise bucket 0 has lost or swept this env's binding, and registering
// again decides.
func (l *lease) compare(registered, report format.Object) (current bool, err error) {
	envs, entries := format.ParseObject(report["bindings"]), format.ParseObject(report["epochs"])
	current = true
	for _, field := range l.record.Fields() {
		env, entry, ownEntry := envs.Text(field), entries.Text(field), registered.Text(field)
		current = current && env == l.record.Env && entry == ownEntry
		if env == "" || env == l.record.Env {
			continue
		}
		own, _ := format.ParseEntry(ownEntry)
		if other, ok := format.ParseEntry(entry); ok && other.Epoch >= l.epoch && other.Since >= own.Since {
			return false, &DisplacedError{bindingOf(field, env, other.Epoch)}
		}
		l.contested = true
	}
	return current, nil
}

func (l *lease) register(ctx context.Context) (*grant, error) {
	// Until the reply comes, it is unknown which entries bucket 0 has.
	l.entries = ""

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
		if conflict, ok := format.ParseConflict(reply[1]); ok && l.contested {
			return nil, &DisplacedError{bindingOf(conflict.Field, conflict.Env, conflict.Epoch)}
		} else if ok {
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
	l.entries, l.contested = reply[2], false
	return &grant{record, reply[1], latestQuarantine(format.ParseObject(l.entries))}, nil
}

// spread sends a grant to every other bucket, in one batch. It uses mirror for
// renewals too, because heartbeat would leave a wrong binding in place.
func (l *lease) spread(ctx context.Context, granted *grant) error {
	args := []string{granted.text, format.Digits(l.reg.now()), format.Digits(l.reg.lease), l.entries}
	requests := make([]request, l.reg.Buckets()-1)
	for i := range requests {
		requests[i] = onBucket(ScriptMirror, i+1, args...)
	}
	_, err := l.reg.runAll(ctx, requests)
	return err
}

// deleteRecord deletes the record from every bucket, in one batch.
func (l *lease) deleteRecord(ctx context.Context) error {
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
