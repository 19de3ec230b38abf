package boltstore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

// The package's documentation describes the format.
const (
	format = 2

	infoBucket    = "swarmpact"
	formatKey     = "format"
	checksumKey   = "checksum"
	recordsBucket = "records"
	valueKey      = "value"

	// maxInline is the length of the longest value that shares a page with other records. bbolt rewrites a
	// whole page for any change, and never splits one of under five keys, however long their values are.
	maxInline = 2048

	separator    = "\x00"
	crcLength    = 4
	headerLength = crcLength + 8
)

func damaged(detail string, args ...any) error {
	return fmt.Errorf("%w: the file is damaged: %s", controller.ErrStoredFormat, fmt.Sprintf(detail, args...))
}

func crc(key, rest []byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli) // it is built only once
	return crc32.Update(crc32.Checksum(key, table), table, rest)
}

// storedCRC returns a stored value's share of the file's checksum.
func storedCRC(value []byte) uint64 {
	if len(value) < crcLength {
		return 0
	}
	return uint64(binary.BigEndian.Uint32(value))
}

func encode(key []byte, record controller.Record) []byte {
	value := make([]byte, crcLength, headerLength+len(record.Value))
	value = append(binary.BigEndian.AppendUint64(value, uint64(record.Version)), record.Value...)
	binary.BigEndian.PutUint32(value, crc(key, value[crcLength:]))
	return value
}

func decodeVersion(key, value []byte) (int64, error) {
	if len(value) < headerLength || binary.BigEndian.Uint32(value) != crc(key, value[crcLength:]) {
		return 0, damaged("the record %.200q fails its CRC", key)
	}
	return int64(binary.BigEndian.Uint64(value[crcLength:])), nil
}

// contents is the file's buckets within one bbolt transaction.
type contents struct {
	info, records *bbolt.Bucket
	format        int
	checksum      uint64
}

// isBlank reports whether the file is as bbolt creates it.
func isBlank(tx *bbolt.Tx) bool {
	return tx.Cursor().Bucket().Root() == firstRootPage && tx.Size() == (firstRootPage+1)*int64(tx.DB().Info().PageSize)
}

func createContents(tx *bbolt.Tx) error {
	if _, err := tx.CreateBucket([]byte(recordsBucket)); err != nil {
		return err
	}
	info, err := tx.CreateBucket([]byte(infoBucket))
	if err != nil {
		return err
	}
	c := &contents{info: info}
	return cmp.Or(c.saveFormat(), c.saveChecksum())
}

// upgradeContents moves the long values of a file of format 1 into their buckets.
func upgradeContents(tx *bbolt.Tx) error {
	c, err := openContents(tx)
	if err != nil || c.format == format {
		return err
	}
	long := map[string][]byte{}
	for key, value := range c.all {
		if len(value) > maxInline {
			long[string(key)] = value
		}
	}
	for key, value := range long {
		if err := c.put([]byte(key), value); err != nil {
			return err
		}
	}
	return c.saveFormat()
}

func openContents(tx *bbolt.Tx) (*contents, error) {
	c := &contents{info: tx.Bucket([]byte(infoBucket)), records: tx.Bucket([]byte(recordsBucket))}
	if c.info == nil {
		return nil, fmt.Errorf("%w: the file is damaged, or is another program's bbolt file", controller.ErrStoredFormat)
	}
	c.format, _ = strconv.Atoi(string(c.info.Get([]byte(formatKey))))
	if c.format > format {
		return nil, fmt.Errorf("%w: the file has format %d, from a later release; this one reads up to format %d", controller.ErrStoredFormat, c.format, format)
	}
	checksum := c.info.Get([]byte(checksumKey))
	if c.format < 1 || c.records == nil || len(checksum) != 8 {
		return nil, damaged("its format number, checksum or records are missing")
	}
	c.checksum = binary.BigEndian.Uint64(checksum)
	return c, nil
}

func (c *contents) saveFormat() error {
	return c.info.Put([]byte(formatKey), []byte(strconv.Itoa(format)))
}

func (c *contents) saveChecksum() error {
	return c.info.Put([]byte(checksumKey), binary.BigEndian.AppendUint64(nil, c.checksum))
}

// get returns the stored value of a key, or nil.
func (c *contents) get(key []byte) []byte {
	if value := c.records.Get(key); value != nil {
		return value
	}
	if bucket := c.records.Bucket(key); bucket != nil {
		return bucket.Get([]byte(valueKey))
	}
	return nil
}

// all yields each key with its stored value.
func (c *contents) all(yield func(key, value []byte) bool) {
	cursor := c.records.Cursor()
	for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
		if value == nil {
			value = c.get(key)
		}
		if !yield(key, value) {
			return
		}
	}
}

func (c *contents) put(key, value []byte) error {
	if err := c.delete(key); err != nil {
		return err
	}
	c.checksum += storedCRC(value)
	if len(value) <= maxInline {
		return c.records.Put(key, value)
	}
	bucket, err := c.records.CreateBucket(key)
	if err != nil {
		return err
	}
	return bucket.Put([]byte(valueKey), value)
}

func (c *contents) delete(key []byte) error {
	c.checksum -= storedCRC(c.get(key))
	if c.records.Bucket(key) != nil {
		return c.records.DeleteBucket(key)
	}
	return c.records.Delete(key)
}

// readAll checks every record and copies it into a memory store.
func (c *contents) readAll(into *controller.MemoryStore) error {
	var sum uint64
	for key, value := range c.all {
		version, err := decodeVersion(key, value)
		if err != nil {
			return err
		}
		sum += storedCRC(value)
		partition, name, _ := strings.Cut(string(key), separator)
		record := controller.Record{Key: name, Version: version, Value: bytes.Clone(value[headerLength:])}
		if err := into.Commit(context.Background(), partition, controller.Transaction{Puts: []controller.Record{record}}); err != nil {
			return err
		}
	}
	if sum != c.checksum {
		return damaged("the records do not add up to its checksum, so some are missing or out of date")
	}
	return nil
}

// apply makes a transaction's changes if its conditions hold.
func (c *contents) apply(partition string, tx controller.Transaction) (made bool, err error) {
	keyOf := func(name string) []byte { return []byte(partition + separator + name) }
	for _, condition := range tx.Conditions {
		var version int64
		key := keyOf(condition.Key)
		if value := c.get(key); value != nil {
			version, err = decodeVersion(key, value)
		}
		if err != nil || version != condition.Version {
			return false, err
		}
	}
	// bbolt splits pages only when it commits, so inserting out of order takes quadratic time.
	for _, record := range slices.SortedFunc(slices.Values(tx.Puts), func(a, b controller.Record) int { return strings.Compare(a.Key, b.Key) }) {
		key := keyOf(record.Key)
		if err := c.put(key, encode(key, record)); err != nil {
			return false, err
		}
	}
	for _, name := range tx.Deletes {
		if err := c.delete(keyOf(name)); err != nil {
			return false, err
		}
	}
	return true, nil
}
