package twin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

const longListBytes = 4096

// queue names the member of ns_workers that holds the latest sessions to join a long list.
func queue(field string) string { return field + " " }

// list returns the session ids of a list, and then those of its queue.
func (b bucket) list(field string) []string {
	return append(format.ParseList(b.lists[field]), format.ParseList(b.lists[queue(field)])...)
}

// join makes one array of two without parsing them. The second may be "", for none.
func join(first, second string) string {
	if second == "" {
		return first
	}
	return first[:len(first)-1] + "," + second[1:]
}

// enlist puts a session on a short list, or in the queue of a long one. A full
// queue is moved onto the list in one go.
func (b bucket) enlist(field, id string) {
	queued := b.lists[queue(field)]
	long := queued != "" || len(b.lists[field]) > longListBytes
	if long {
		b.lists[format.ListFlag(field, id)] = "[]"
	}
	switch {
	case id != "," && strings.Contains(cmp.Or(queued, b.lists[field]), `"`+id+`"`): // a separator would pass for the id ","
	case !long:
		b.dropListed(field, func(string) bool { return false }, id)
	case len(queued) > longListBytes:
		b.lists[field], b.lists[queue(field)] = join(queued, b.lists[field]), format.EncodeList([]string{id})
	default:
		b.lists[queue(field)] = join(format.EncodeList([]string{id}), queued)
	}
}

func (b bucket) delist(field, id string) {
	b.dropListed(field, func(listed string) bool { return listed == id })
}

// dropListed rewrites a list with its queue and any added session, without those
// for which drop is true.
func (b bucket) dropListed(field string, drop func(id string) bool, added ...string) {
	seen := map[string]bool{}
	ids := slices.DeleteFunc(b.list(field), func(id string) bool {
		if drop(id) {
			delete(b.lists, format.ListFlag(field, id))
			return true
		}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
	if _, queued := b.lists[queue(field)]; queued {
		slices.Sort(ids)
	}
	for _, id := range added {
		if at, _ := slices.BinarySearch(ids, id); !seen[id] {
			ids = slices.Insert(ids, at, id)
		}
	}
	delete(b.lists, queue(field))
	delete(b.lists, field)
	if len(ids) > 0 {
		b.lists[field] = format.EncodeList(ids)
	}
}
