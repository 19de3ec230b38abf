package wire

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
)

const repeated = "must not appear twice in one object"

// ignore skips a value that no shape describes. The JSON rules and the limits still hold in it.
func (d *decoder) ignore() bool {
	switch d.peek() {
	case '{':
		return d.members(func(name nameRef) bool {
			d.enterUndeclared(name)
			ok := d.ignore()
			d.leave()
			return ok
		})
	case '[':
		return d.elements(']', func(i int) bool {
			d.enterIndex(i)
			ok := d.ignore()
			d.leave()
			return ok
		})
	}
	_, ok := d.token()
	return ok
}

// nameRef locates a quoted member name in the document. Sorting these finds a repeat in the same time
// for any input, and in a fraction of the memory that a set of strings for each open object would take.
type nameRef struct {
	hash       uint64
	start, end int32
}

var nameSeed = maphash.MakeSeed()

func (d *decoder) quoted(name nameRef) []byte { return d.data[name.start:name.end] }

// enterUndeclared moves to a member that no shape names, and records the name for distinct.
func (d *decoder) enterUndeclared(name nameRef) {
	if len(d.names) == cap(d.names) {
		d.names = slices.Grow(d.names, max(16, len(d.names)))
	}
	name.hash = maphash.Bytes(nameSeed, d.scratch.unquote(d.quoted(name)))
	d.names = append(d.names, name)
	d.enterQuoted(d.quoted(name))
}

// distinct checks and forgets the names from index first on, which are one object's.
func (d *decoder) distinct(first int) bool {
	names := d.names[first:]
	d.names = d.names[:first]
	slices.SortFunc(names, func(a, b nameRef) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Compare(a.start, b.start)
	})
	// Of several repeats the earliest is reported, since the order of the hashes differs between runs.
	var earliest *nameRef
	var other unquoter
	for i := 1; i < len(names); i++ {
		if earliest != nil && earliest.start < names[i].start {
			continue
		}
		for j := i - 1; j >= 0 && names[j].hash == names[i].hash; j-- {
			if bytes.Equal(d.scratch.unquote(d.quoted(names[j])), other.unquote(d.quoted(names[i]))) {
				earliest = &names[i]
				break
			}
		}
	}
	if earliest == nil {
		return true
	}
	d.enterQuoted(d.quoted(*earliest))
	return d.end(d.path(), RuleDuplicateMember, repeated)
}
