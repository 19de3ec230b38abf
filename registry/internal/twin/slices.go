package twin

import (
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

func swap(keys []hash, args []string) (found []string, err error) {
	for item := range slices.Chunk(args, 3) {
		member, old, next := item[0], item[1], item[2]
		found = append(found, keys[0][member])
		if keys[0][member] == old && next != "" {
			keys[0][member] = next
		} else if keys[0][member] == old {
			delete(keys[0], member)
		}
	}
	return found, nil
}

// scanHash returns all of a hash in one slice, as Redis does for a small one.
func scanHash(keys []hash, args []string) ([]string, error) {
	if args[0] == "" || strings.Trim(args[0], "0123456789") != "" {
		return nil, refuse("cursor")
	}
	if count, _ := format.ParseInteger(args[1]); count == 0 {
		return nil, refuse("count")
	}
	reply := append(make([]string, 0, 1+2*len(keys[0])), "0")
	for name, value := range keys[0] {
		reply = append(reply, name, value)
	}
	return reply, nil
}

func prune(keys []hash, args []string) ([]string, error) {
	b, metadata := bucketOf(keys), keys[4]
	now, lease, err := parseClock(args[0], args[1])
	if err != nil {
		return nil, err
	}
	step, items := args[2], args[3:]
	switch {
	case step == "workers":
		for _, id := range items {
			if record, ok := b.record(id); !ok || format.IsLongDead(record.ExpiresAt, now, lease) {
				delete(b.workers, id)
			}
		}
	case step == "lists" && len(items)%2 == 0:
		for i := 0; i < len(items); i += 2 {
			b.pruneList(items[i], format.ParseList(items[i+1]))
		}
	case step == "bindings":
		for _, field := range items {
			if !b.isInUse(field, b.binding(field), now, lease) {
				b.release(field, now)
			}
		}
	case step == "clients" && len(items)%2 == 0:
		for item := range slices.Chunk(items, 2) {
			id := item[0]
			if token, ok := metadata[format.GoneMark+id]; ok && token == item[1] {
				delete(metadata, format.GoneMark+id)
				delete(metadata, id)
			}
		}
	default:
		return nil, refuse("step")
	}
	return done()
}

func (b bucket) pruneList(field string, suspects []string) {
	stale := map[string]bool{}
	for _, id := range suspects {
		record, ok := b.record(id)
		stale[id] = !ok || !record.Has(field)
	}
	b.dropListed(field, func(id string) bool { return stale[id] })
}
