package twin

import (
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

const longListBytes = 4096

func (b bucket) enlist(field, id string) {
	text := b.lists[field]
	// Searching is quicker than parsing, but would mistake a separator for the id ",".
	if id == "," || !strings.Contains(text, `"`+id+`"`) {
		ids := slices.DeleteFunc(format.ParseList(text), func(listed string) bool { return listed == id })
		at, _ := slices.BinarySearch(ids, id)
		b.lists[field] = format.EncodeList(slices.Insert(ids, at, id))
	}
	if len(text) > longListBytes {
		b.lists[format.ListFlag(field, id)] = "[]"
	}
}

func (b bucket) delist(field, id string) {
	b.dropListed(field, func(listed string) bool { return listed == id })
}

// dropListed takes the sessions for which drop is true off a list.
func (b bucket) dropListed(field string, drop func(id string) bool) {
	ids := slices.DeleteFunc(format.ParseList(b.lists[field]), func(id string) bool {
		if !drop(id) {
			return false
		}
		delete(b.lists, format.ListFlag(field, id))
		return true
	})
	if len(ids) > 0 {
		b.lists[field] = format.EncodeList(ids)
	} else {
		delete(b.lists, field)
	}
}
