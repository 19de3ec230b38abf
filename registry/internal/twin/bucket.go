package twin

import (
	"slices"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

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
	text, ok := b.workers[id]
	if !ok {
		return format.Record{}, false
	}
	record, fault := format.ParseRecord(text)
	if fault != nil || record.SessionID != id {
		return format.Record{}, false
	}
	return record, true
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
		b.enlist(field, id)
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

func (b bucket) enlist(field, id string) {
	ids := format.ParseList(b.lists[field])
	if slices.Contains(ids, id) {
		return
	}
	at := len(ids)
	for at > 0 && id < ids[at-1] {
		at--
	}
	b.lists[field] = format.EncodeList(slices.Insert(ids, at, id))
}

func (b bucket) delist(field, id string) {
	b.dropListed(field, func(listed string) bool { return listed == id })
}

func (b bucket) dropListed(field string, drop func(id string) bool) {
	if ids := slices.DeleteFunc(format.ParseList(b.lists[field]), drop); len(ids) > 0 {
		b.lists[field] = format.EncodeList(ids)
	} else {
		delete(b.lists, field)
	}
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
