package wire

import (
	"cmp"
	"hash/maphash"
	"slices"
)

const repeated = "must not stand twice in one object"

// ignore passes over a value that no shape describes. The JSON rules and the limits still hold in it.
func (d *decoder) ignore() bool {
	switch d.tokens.PeekKind() {
	case '{':
		return d.ignoreObject()
	case '[':
		return d.ignoreArray()
	}
	if _, err := d.tokens.ReadValue(); err != nil {
		return d.syntax(err)
	}
	return true
}

func (d *decoder) ignoreArray() bool {
	if !d.delimiter() {
		return false
	}
	for i := 0; d.tokens.PeekKind() != ']'; i++ {
		d.enterIndex(i)
		ok := d.ignore()
		d.leave()
		if !ok {
			return false
		}
	}
	return d.delimiter()
}

func (d *decoder) ignoreObject() bool {
	if !d.delimiter() {
		return false
	}
	first := len(d.names)
	for count := 1; ; count++ {
		quoted, ok := d.name(count)
		if quoted == nil {
			return ok && d.distinct(first)
		}
		name := d.unquote(quoted)
		d.remember(name, quoted)
		d.enter(string(name))
		ok = d.ignore()
		d.leave()
		if !ok {
			return false
		}
	}
}

// nameRef locates a quoted member name in the document. Sorting these finds a repeat in the same time
// for any input, and in a fraction of the memory that a set of strings for each open object would take.
type nameRef struct {
	hash       uint64
	start, end int32
}

var nameSeed = maphash.MakeSeed()

// remember notes the name that was just read.
func (d *decoder) remember(name, quoted []byte) {
	if len(d.names) == cap(d.names) {
		d.names = slices.Grow(d.names, max(16, len(d.names)))
	}
	end := int32(d.tokens.InputOffset())
	d.names = append(d.names, nameRef{maphash.Bytes(nameSeed, name), end - int32(len(quoted)), end})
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
	for i := 1; i < len(names); i++ {
		if earliest != nil && earliest.start < names[i].start {
			continue
		}
		for j := i - 1; j >= 0 && names[j].hash == names[i].hash; j-- {
			if d.spell(names[j]) == d.spell(names[i]) {
				earliest = &names[i]
				break
			}
		}
	}
	return earliest == nil || d.end(Child(d.path(), d.spell(*earliest)), RuleDuplicateMember, repeated)
}

func (d *decoder) spell(name nameRef) string { return string(d.unquote(d.data[name.start:name.end])) }
