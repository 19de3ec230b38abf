package twin

import (
	"maps"
	"slices"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

func register(keys []hash, args []string) ([]string, error) {
	b, configs, metadata := bucket{keys[0], keys[1], keys[3], keys[4]}, keys[2], keys[5]
	record, fault := format.ParseUnleased(args[0])
	if fault != nil {
		return nil, refuseRecord(fault)
	}
	now, lease, err := parseClock(args[1], args[2])
	if err != nil {
		return nil, err
	}
	if args[3] != "0" && args[3] != "1" {
		return nil, refuse("selfDraining")
	}
	epoch, ok := format.ParseInteger(args[4])
	if !ok {
		return nil, refuse("epoch")
	}

	b.scanIfDue(now, lease)
	quarantines, conflict := b.decide(record, epoch, now, lease)
	if conflict != nil {
		return []string{"conflict", conflict.String()}, nil
	}

	config, drained := configs[record.ClientID]
	record.ExpiresAt = format.Expiry(now, lease, format.ParseDrain(config).Deadline)
	text := format.WithLease(args[0], args[3] == "1" || drained, record.ExpiresAt)
	if record.ExpiresAt <= now {
		return []string{"ok", text, "{}"}, nil
	}
	fields := record.Fields()
	for _, field := range fields {
		if until, changes := quarantines[field]; changes {
			entry := format.Entry{Epoch: epoch, Since: b.issueSince(now), QuarantinedUntil: until}
			b.bind(field, record.Env, entry.String())
		}
		b.hold(field, record.ExpiresAt)
	}
	b.writeRecord(record, text)
	if record.Metadata != "" {
		metadata[record.ClientID] = record.Metadata
	} else {
		delete(metadata, record.ClientID)
	}
	delete(metadata, format.GoneMark+record.ClientID)
	return []string{"ok", text, format.EncodeStrings(fields, b.epochs)}, nil
}

// decide returns the end of the quarantine for each field that needs a new entry.
func (b bucket) decide(record format.Record, epoch, now, lease int64) (map[string]int64, *format.Conflict) {
	quarantines := map[string]int64{}
	for _, field := range record.Fields() {
		env := b.binding(field)
		entry, ok := b.entry(field)
		higher := !ok || epoch > entry.Epoch
		switch {
		case env == "" || !b.isReferenced(field, env, now, lease):
			quarantines[field] = 0
		case env != record.Env && !higher:
			return nil, &format.Conflict{Field: field, Env: env, Epoch: entry.Epoch}
		case env != record.Env:
			quarantines[field] = max(now+lease, b.heldUntil(field))
		case higher:
			quarantines[field] = entry.QuarantinedUntil
		}
	}
	return quarantines, nil
}

// isReferenced allows for a stored worker that nsWorkers has taken off its list.
// No look-up finds such a worker, so only a small bucket is searched for one.
func (b bucket) isReferenced(field, env string, now, lease int64) bool {
	return b.isInUse(field, env, now, lease) ||
		b.isSmall() && slices.ContainsFunc(slices.Collect(maps.Keys(b.workers)), func(id string) bool {
			record, ok := b.record(id)
			return ok && record.Env == env && record.Has(field)
		})
}

func (b bucket) issueSince(now int64) int64 {
	since := now
	if last, ok := format.ParseInteger(b.epochs[sinceMember]); ok {
		since = max(now, last+1)
	}
	b.epochs[sinceMember] = format.Digits(since)
	return since
}
