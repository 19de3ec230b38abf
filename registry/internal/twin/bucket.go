package twin

import "github.com/swarmpact/swarmpact/registry/internal/format"

// The members of bindepochs that are not a field's.
const (
	sinceMember     = "since"
	watermarkMember = "watermark"
)

// bucket is the hashes that every bucket has.
type bucket struct{ workers, lists, bindings, epochs hash }

func bucketOf(keys []hash) bucket { return bucket{keys[0], keys[1], keys[2], keys[3]} }

// record returns a session's record, unless it is missing or corrupt.
func (b bucket) record(id string) (format.Record, bool) {
	return format.ParseStored(id, b.workers[id])
}

// writeRecord stores a record, and puts its session on its lists and no others.
func (b bucket) writeRecord(record format.Record, text string) {
	id := record.SessionID
	previous, _ := b.record(id)
	for _, field := range previous.Fields() {
		if !record.Has(field) {
			b.delist(field, id)
		}
	}
	b.workers[id] = text
	for _, field := range record.Fields() {
		// A flag can survive its record, so it counts only together with one.
		if _, flagged := b.lists[format.ListFlag(field, id)]; !flagged || !previous.Has(field) {
			b.enlist(field, id)
		}
	}
	if watermark, ok := b.watermark(); !ok || record.ExpiresAt < watermark {
		b.epochs[watermarkMember] = format.Digits(record.ExpiresAt)
	}
}

// watermark reads a corrupt value as 0, which forces a scan.
func (b bucket) watermark() (int64, bool) {
	text, ok := b.epochs[watermarkMember]
	watermark, _ := format.ParseInteger(text)
	return watermark, ok
}

// binding returns the env of a field, or "".
func (b bucket) binding(field string) string {
	if env := b.bindings[field]; format.CheckName(env) == nil {
		return env
	}
	return ""
}

func (b bucket) entry(field string) (format.Entry, bool) { return format.ParseEntry(b.epochs[field]) }

func (b bucket) bind(field, env, entry string) { b.bindings[field], b.epochs[field] = env, entry }

func (b bucket) heldUntil(field string) int64 {
	until, _ := format.ParseInteger(b.epochs["/"+field])
	return until
}

// hold notes on bucket 0 that a mirror may route the field to its env until expiresAt.
func (b bucket) hold(field string, expiresAt int64) {
	if expiresAt > b.heldUntil(field) {
		b.epochs["/"+field] = format.Digits(expiresAt)
	}
}

// isInUse reports whether a binding is held, or lists a worker of its env that is not long-dead.
func (b bucket) isInUse(field, env string, now, lease int64) bool {
	held := b.heldUntil(field)
	if now < held {
		return true
	}
	if held > 0 && format.IsLongDead(held, now, lease) {
		return false // no lease ended after the hold
	}
	for _, id := range b.list(field) {
		if record, ok := b.record(id); ok && record.Env == env && record.Has(field) && !format.IsLongDead(record.ExpiresAt, now, lease) {
			return true
		}
	}
	return false
}

// release deletes a binding that nothing refers to, unless it is in quarantine.
// On a mirror that entry is all that keeps a delayed call from bringing back an
// older one without a quarantine.
func (b bucket) release(field string, now int64) {
	if entry, _ := b.entry(field); now >= entry.QuarantinedUntil {
		delete(b.bindings, field)
		delete(b.epochs, field)
		delete(b.epochs, "/"+field)
	}
}
