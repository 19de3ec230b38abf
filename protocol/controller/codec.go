package controller

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
)

// storedFormat is the first byte of every record. A release that changes a layout writes a new number,
// and goes on reading the old ones.
const storedFormat = 1

// encoder builds a record's value from signed varints, and strings that follow their length.
type encoder []byte

func newEncoder(size int) encoder { return append(make(encoder, 0, size), storedFormat) }

func (e *encoder) int(n int64) { *e = binary.AppendVarint(*e, n) }

func (e *encoder) string(s string) {
	e.int(int64(len(s)))
	*e = append(*e, s...)
}

func (e *encoder) strings(list []string) {
	e.int(int64(len(list)))
	for _, s := range list {
		e.string(s)
	}
}

// record gives the value a random version. A counter would repeat after a delete or a restore from
// backup, and let a commit through that was computed from other content.
func (e encoder) record(key string) Record {
	return Record{Key: key, Version: 1 + rand.Int64N(math.MaxInt64), Value: e}
}

// decoder reads what encoder wrote. After a fault it yields zeros, and end reports it.
type decoder struct {
	record Record
	text   string // one copy of the value, which the strings are cut from
	offset int
	failed bool
}

func newDecoder(r Record) decoder {
	return decoder{record: r, text: string(r.Value), offset: 1, failed: len(r.Value) == 0 || r.Value[0] != storedFormat}
}

func (d *decoder) int() int64 {
	if d.failed {
		return 0
	}
	n, size := binary.Varint(d.record.Value[d.offset:])
	if size <= 0 {
		d.failed = true
		return 0
	}
	d.offset += size
	return n
}

// length reads a count of things that take at least a byte each.
func (d *decoder) length() int {
	n := d.int()
	if d.failed || n < 0 || n > int64(len(d.text)-d.offset) {
		d.failed = true
		return 0
	}
	return int(n)
}

func (d *decoder) string() string {
	n := d.length()
	if d.failed {
		return ""
	}
	d.offset += n
	return d.text[d.offset-n : d.offset]
}

func (d *decoder) strings() []string {
	n := d.length()
	if n == 0 {
		return nil
	}
	list := make([]string, n)
	for i := range list {
		list[i] = d.string()
	}
	return list
}

func (d *decoder) end() error {
	switch {
	case len(d.text) > 0 && d.text[0] != storedFormat:
		return fmt.Errorf("%w: %q has format %d, and this release reads format %d", ErrStoredFormat, d.record.Key, d.text[0], storedFormat)
	case d.failed || d.offset != len(d.text):
		return fmt.Errorf("%w: %q is damaged", ErrStoredFormat, d.record.Key)
	}
	return nil
}
