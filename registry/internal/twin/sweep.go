package twin

import (
	"maps"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

func gc(keys []hash, args []string) ([]string, error) {
	now, lease, err := parseClock(args[0], args[1])
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(bucketOf(keys).scan(now, lease))), nil
}

const smallBucket = 128 // workers and bindings together

// isSmall reports whether reading the whole bucket is cheap.
func (b bucket) isSmall() bool { return len(b.workers)+len(b.bindings) <= smallBucket }

// scanIfDue scans a small bucket once a worker may be long-dead. A large one is
// left to the sweeps.
func (b bucket) scanIfDue(now, lease int64) {
	if watermark, ok := b.watermark(); ok && format.IsLongDead(watermark, now, lease) && b.isSmall() {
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
	for _, member := range slices.Collect(maps.Keys(b.lists)) {
		if field, flagged, _ := strings.Cut(member, " "); flagged != "" {
			delete(b.lists, member)
		} else {
			b.dropListed(field, func(id string) bool { return survivors[id] == nil || !survivors[id].Has(field) })
		}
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
