package twin

import (
	"maps"
	"slices"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

func gc(keys []hash, args []string) ([]string, error) {
	now, lease, err := parseClock(args[0], args[1])
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(bucketOf(keys).scan(now, lease))), nil
}

const (
	smallBucket        = 128 // workers and bindings together
	sweepOverdueLeases = 2
)

// isSmall reports whether reading the whole bucket is cheap.
func (b bucket) isSmall() bool { return len(b.workers)+len(b.bindings) <= smallBucket }

// scanIfDue scans once a worker may be long-dead. It leaves a large bucket to the
// sweeps unless they have stopped: after a mass crash, every call would find one
// more to delete.
func (b bucket) scanIfDue(now, lease int64) {
	watermark, ok := b.watermark()
	if !b.isSmall() {
		watermark += sweepOverdueLeases * lease
	}
	if ok && format.IsLongDead(watermark, now, lease) {
		b.scan(now, lease)
	}
}

type reference struct{ field, env string }

// scan deletes long-dead and corrupt records with all that only they kept, and
// recomputes the watermark. It returns the client ids that it saw.
func (b bucket) scan(now, lease int64) map[string]bool {
	clients, survivors, references := map[string]bool{}, map[string]*format.Record{}, map[reference]bool{}
	watermark := int64(format.MaxInteger)
	for id := range b.workers {
		record, ok := b.record(id)
		if ok {
			clients[record.ClientID] = true
		}
		if !ok || format.IsLongDead(record.ExpiresAt, now, lease) {
			delete(b.workers, id)
			continue
		}
		survivors[id], watermark = &record, min(watermark, record.ExpiresAt)
		for _, field := range record.Fields() {
			references[reference{field, record.Env}] = true
		}
	}
	for field := range b.lists {
		b.dropListed(field, func(id string) bool { return survivors[id] == nil || !survivors[id].Has(field) })
	}
	for field, env := range b.bindings {
		if !references[reference{field, env}] && now >= b.heldUntil(field) {
			b.release(field, now)
		}
	}
	if len(survivors) > 0 {
		b.epochs[watermarkMember] = format.Digits(watermark)
	} else {
		delete(b.epochs, watermarkMember)
	}
	return clients
}

func forget(keys []hash, args []string) ([]string, error) {
	b, configs, metadata := bucket{workers: keys[0]}, keys[1], keys[2]
	now, lease, err := parseClock(args[0], args[1])
	if err != nil {
		return nil, err
	}
	unseen := maps.Clone(metadata)
	for id, text := range configs {
		unseen[id] = text
		if isRecentDrain(text, now, lease) {
			delete(unseen, id)
		}
	}
	for _, id := range args[2:] {
		delete(unseen, id)
	}
	// A client may have registered since the gc.
	for id := range b.workers {
		if len(unseen) == 0 {
			break
		}
		if record, ok := b.record(id); ok {
			delete(unseen, record.ClientID)
		}
	}
	for id := range unseen {
		delete(configs, id)
		delete(metadata, id)
	}
	return slices.Sorted(maps.Keys(unseen)), nil
}
