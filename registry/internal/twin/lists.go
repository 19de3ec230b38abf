package twin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// A session joins a long list in a slot of its own, and the next rewrite of the
// list takes that queue in.
const (
	longListBytes = 4096
	maxQueued     = 999999
)

func counter(field string) string     { return field + " " }
func slot(field string, n int) string { return field + "  " + strconv.Itoa(n) }

func (b bucket) countSlots(field string) int {
	text := b.lists[counter(field)]
	if n, ok := format.ParseInteger(text); ok && len(text) <= 6 {
		return int(n)
	}
	return 0
}

// list returns the session ids of a list, and then those of its queue.
func (b bucket) list(field string) []string {
	ids := format.ParseList(b.lists[field])
	for n := range b.countSlots(field) {
		if queued := format.ParseList(b.lists[slot(field, n+1)]); len(queued) > 0 {
			ids = append(ids, queued[0])
		}
	}
	return ids
}

func (b bucket) enlist(field, id string) {
	queued, text := b.countSlots(field), ""
	if queued == 0 {
		text = b.lists[field]
	}
	long := queued > 0 || len(text) > longListBytes
	switch {
	case id != "," && strings.Contains(text, `"`+id+`"`): // a separator would pass for the id ","
	case long && queued < maxQueued:
		b.lists[counter(field)], b.lists[slot(field, queued+1)] = strconv.Itoa(queued+1), format.EncodeList([]string{id})
	default:
		b.dropListed(field, func(string) bool { return false }, id)
	}
	if long {
		b.lists[format.ListFlag(field, id)] = "[]"
	}
}

func (b bucket) delist(field, id string) {
	b.dropListed(field, func(listed string) bool { return listed == id })
}

// dropListed rewrites a list with its queue and any added session, without those
// for which drop is true.
func (b bucket) dropListed(field string, drop func(id string) bool, added ...string) {
	seen, slots := map[string]bool{}, b.countSlots(field)
	ids := slices.DeleteFunc(b.list(field), func(id string) bool {
		if drop(id) {
			delete(b.lists, format.ListFlag(field, id))
			return true
		}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
	if slots > 0 {
		slices.Sort(ids)
	}
	for _, id := range added {
		if at, _ := slices.BinarySearch(ids, id); !seen[id] {
			ids = slices.Insert(ids, at, id)
		}
	}
	for n := range slots {
		delete(b.lists, slot(field, n+1))
	}
	delete(b.lists, counter(field))
	delete(b.lists, field)
	if len(ids) > 0 {
		b.lists[field] = format.EncodeList(ids)
	}
}
