package twin

import (
	"strings"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

func mirror(keys []hash, args []string) ([]string, error) {
	b := bucketOf(keys)
	record, fault := format.ParseRecord(args[0])
	if fault != nil {
		return nil, refuseRecord(fault)
	}
	now, lease, err := parseClock(args[1], args[2])
	if err != nil {
		return nil, err
	}
	texts, entries := format.ParseObject(args[3]), map[string]format.Entry{}
	for _, field := range record.Fields() {
		entry, ok := format.ParseEntry(texts.Text(field))
		if !ok {
			return nil, refuse("epochEntriesJson")
		}
		entries[field] = entry
	}

	// A delayed call must not undo what bucket 0 decided after it, so the later
	// entry wins. But every lease granted before a change of env ends by the new
	// entry's since or quarantinedUntil. A lease that ends later shows that
	// bucket 0 lost the change.
	for field, given := range entries {
		stored, ok := b.entry(field)
		lost := b.binding(field) != record.Env && record.ExpiresAt > max(stored.Since, stored.QuarantinedUntil)
		if !ok || stored.Since <= given.Since || lost {
			b.bind(field, record.Env, texts.Text(field))
		}
	}
	b.writeRecord(record, args[0])
	b.scanIfDue(now, lease)
	return done()
}

func heartbeat(keys []hash, args []string) ([]string, error) {
	b := bucketOf(keys)
	record, fault := format.ParseRecord(args[0])
	if fault != nil {
		return nil, refuseRecord(fault)
	}
	if _, ok := parseMillis(args[1]); !ok {
		return nil, refuse("now")
	}
	if args[2] == "" {
		b.writeRecord(record, args[0])
		return []string{b.holdAndReport(record)}, nil
	}

	given := format.ParseObject(args[2])
	if !isTable(given["bindings"]) || !isTable(given["epochs"]) {
		return nil, refuse("entriesJson")
	}
	b.writeRecord(record, args[0])
	envs, entries := format.ParseObject(given["bindings"]), format.ParseObject(given["epochs"])
	for _, field := range record.Fields() {
		env, entry := envs.Text(field), entries.Text(field)
		if _, ok := format.ParseEntry(entry); ok && b.binding(field) == "" && format.CheckName(env) == nil {
			b.bind(field, env, entry)
		}
	}
	return done()
}

// holdAndReport is bucket 0's part of a heartbeat.
func (b bucket) holdAndReport(record format.Record) string {
	fields, envs, entries := record.Fields(), hash{}, hash{}
	for _, field := range fields {
		envs[field] = b.binding(field)
		if _, ok := b.entry(field); ok {
			entries[field] = b.epochs[field]
		}
		if envs[field] == record.Env {
			b.hold(field, record.ExpiresAt)
		}
	}
	return `{"bindings":` + format.EncodeStrings(fields, envs) + `,"epochs":` + format.EncodeStrings(fields, entries) + "}"
}

// isTable reports whether JSON is an object or an array, which are alike to Lua.
func isTable(text string) bool { return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") }
