package twin

import (
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

func size(keys []hash, _ []string) ([]string, error) {
	members := 0
	for _, h := range keys {
		members += len(h)
	}
	return []string{strconv.Itoa(members)}, nil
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
	b, configs, metadata := bucketOf(keys), keys[4], keys[5]
	now, lease, err := parseClock(args[0], args[1])
	if err != nil {
		return nil, err
	}
	step, items := args[2], args[3:]
	_, isTime := format.ParseInteger(items[0])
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
	case step == "watermark" && len(items) == 1 && isTime:
		b.epochs[watermarkMember] = items[0]
		if len(b.workers) == 0 {
			delete(b.epochs, watermarkMember)
		}
	case step == "mark":
		for _, id := range items[1:] {
			metadata[goneMark(id)] = items[0]
		}
	case step == "clients":
		forgetMarked(configs, metadata, items[0], items[1:], now, lease)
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

func forgetMarked(configs, metadata hash, token string, clients []string, now, lease int64) {
	for _, id := range clients {
		if mark, ok := metadata[goneMark(id)]; !ok || mark != token {
			continue
		}
		delete(metadata, goneMark(id))
		if !isRecentDrain(configs[id], now, lease) {
			delete(configs, id)
			delete(metadata, id)
		}
	}
}
