package twin

import (
	"maps"
	"slices"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

func nsWorkers(keys []hash, args []string) ([]string, error) {
	b, field, id, op := bucket{lists: keys[0], workers: keys[1]}, args[0], args[1], args[2]
	hostname, namespace := format.SplitField(field)
	now, ok := parseMillis(args[3])
	switch {
	case format.CheckHostname(hostname) != nil || format.CheckNamespace(namespace) != nil:
		return nil, refuse("field")
	case format.CheckName(id) != nil:
		return nil, refuse("sessionId")
	case op != "add" && op != "remove":
		return nil, refuse("op")
	case !ok:
		return nil, refuse("now")
	case op == "add":
		b.enlist(field, id)
	default:
		b.delist(field, id)
	}
	b.dropListed(field, func(listed string) bool {
		record, ok := b.record(listed)
		return !ok || now >= record.ExpiresAt
	})
	return done()
}

func lookup(keys []hash, args []string) ([]string, error) {
	b, field := bucketOf(keys), args[0]
	env, ok := b.bindings[field]
	if !ok {
		return nil, nil
	}
	return b.appendRecords([]string{env, b.epochs[field]}, b.list(field)), nil
}

func list(keys []hash, _ []string) ([]string, error) {
	b := bucket{workers: keys[0]}
	return b.appendRecords(nil, slices.Sorted(maps.Keys(b.workers))), nil
}

func (b bucket) appendRecords(reply, ids []string) []string {
	for _, id := range ids {
		if text, ok := b.workers[id]; ok {
			reply = append(reply, text)
		}
	}
	return reply
}

func closeSession(keys []hash, args []string) ([]string, error) {
	b, id := bucket{workers: keys[0], lists: keys[1]}, args[0]
	record, _ := b.record(id)
	for _, field := range record.Fields() {
		// A long list is left to the next sweep. Look-ups skip a session that has no record.
		if _, long := b.lists[format.ListFlag(field, id)]; !long {
			b.delist(field, id)
		}
		delete(b.lists, format.ListFlag(field, id))
	}
	delete(b.workers, id)
	return done()
}
