package record

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// format is the first byte of every record that is written. A release that changes a layout writes a new
// number, and goes on reading the old ones. From format 2, a record ends in a checksum.
const format = 3

// checksum covers the key too, so that a value under the wrong key counts as damaged.
func checksum(key string, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, value)
}

// encoder builds a record's value from signed varints, and strings that follow their length.
type encoder []byte

func newEncoder(size int) encoder { return append(make(encoder, 0, size), format) }

func (e *encoder) int(n int64) { *e = binary.AppendVarint(*e, n) }

func (e *encoder) bool(b bool) {
	if b {
		e.int(1)
	} else {
		e.int(0)
	}
}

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

func (e encoder) record(key string) Record {
	return Record{Key: key, Version: NewVersion(), Value: binary.BigEndian.AppendUint32(e, checksum(key, e))}
}

// decoder reads what encoder wrote, in any format so far. After an error it returns zeros, and
// end reports the error.
type decoder struct {
	record Record
	format byte
	text   string // a copy of the value without its checksum; decoded strings are slices of it
	offset int
	failed bool
}

func newDecoder(r Record) decoder {
	d := decoder{record: r, offset: 1, failed: true}
	if len(r.Value) == 0 {
		return d
	}
	d.format = r.Value[0]
	end := len(r.Value) - crc32.Size
	switch {
	case d.format == 1:
		d.text, d.failed = string(r.Value), false
	case d.format > 1 && d.format <= format && end > 0 && binary.BigEndian.Uint32(r.Value[end:]) == checksum(r.Key, r.Value[:end]):
		d.text, d.failed = string(r.Value[:end]), false
	}
	return d
}

func (d *decoder) int() int64 {
	if d.failed {
		return 0
	}
	n, size := binary.Varint(d.record.Value[d.offset:len(d.text)])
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
	case d.format > format:
		return fmt.Errorf("%w: %q has format %d, and only formats 1 to %d are known", ErrFormat, d.record.Key, d.format, format)
	case d.failed || d.offset != len(d.text):
		return Damaged(d.record)
	}
	return nil
}
