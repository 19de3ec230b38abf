package registry

import (
	"cmp"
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
	entries      string // epochEntriesJson of the last register; empty when one is due
	contested    bool   // a register is due because another env was found on a field
	standing     standing
	unsent       []int           // the mirrors that lack the last grant
	swept        <-chan struct{} // closed when the last sweep that this session started is over
}

// grant is a record that bucket 0 has acknowledged, with its entries.
type grant struct {
	record           format.Record
	text, entries    string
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
func (l *lease) renew(ctx context.Context) (granted *grant, err error) {
	if err := l.checkIn(ctx); err != nil {
		return nil, err
	}
	defer func() { l.swept = cmp.Or(l.reg.sweepIfDue(), l.swept) }()
	if l.entries != "" {
		granted, err = l.heartbeat(ctx)
	}
	if granted == nil && err == nil {
		granted, err = l.register(ctx)
	}
	if err == nil && granted.quarantinedUntil > 0 {
		if _, wrong := l.reg.rewind(granted.quarantinedUntil); wrong {
			granted, err = l.shortenQuarantines(ctx)
		}
	}
	if err == nil {
		l.unsent = l.unsent[:0]
		for bucket := 1; bucket < l.reg.Buckets(); bucket++ {
			l.unsent = append(l.unsent, bucket)
		}
	}
	return granted, err
}

// shortenQuarantines repairs those that a wrong clock made too long, and registers
// again. A sweep would too, but up to a lease later.
func (l *lease) shortenQuarantines(ctx context.Context) (*grant, error) {
	if _, err := l.reg.refresh(ctx); err != nil {
		return nil, err
	}
	q, entries := onHash(ScriptSwap, 0, format.Epochs), format.ParseObject(l.entries)
	for _, field := range l.record.Fields() {
		if shorter, ok := l.reg.rewindEntry(entries.Text(field)); ok {
			q.args = append(q.args, field, entries.Text(field), shorter)
		}
	}
	if _, err := l.reg.run(ctx, q); err != nil {
		return nil, err
	}
	return l.register(ctx)
}

// heartbeat returns neither a grant nor an error if the session must register again.
func (l *lease) heartbeat(ctx context.Context) (*grant, error) {
	record, now := l.record, l.reg.now()
	record.Draining = l.selfDraining || l.standing.drained
	record.ExpiresAt = format.Expiry(now, l.reg.lease, l.standing.deadline)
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
	return &grant{record, text, l.entries, latestQuarantine(registered)}, nil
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
	if l.selfDraining || l.standing.drained {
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
	if record.Draining && !l.selfDraining {
		l.standing.drained = true
	}
	if record.ExpiresAt < now+l.reg.lease {
		l.standing.deadline = record.ExpiresAt
	}
	l.entries, l.contested = reply[2], false
	return &grant{record, reply[1], l.entries, latestQuarantine(format.ParseObject(l.entries))}, nil
}

// spread sends the last grant to the mirrors that lack it, in one batch. It uses
// mirror for renewals too, because heartbeat would leave a wrong binding in place.
func (l *lease) spread(ctx context.Context, granted *grant) error {
	args := []string{granted.text, format.Digits(l.reg.now()), format.Digits(l.reg.lease), granted.entries}
	requests := make([]request, len(l.unsent))
	for i, bucket := range l.unsent {
		requests[i] = onBucket(ScriptMirror, bucket, args...)
	}
	results, err := l.reg.runAll(ctx, requests)
	l.unsent = l.unsent[:0]
	for i, result := range results {
		if result.Err != nil {
			l.unsent = append(l.unsent, requests[i].bucket)
		}
	}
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
