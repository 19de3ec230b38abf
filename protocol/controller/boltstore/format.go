package boltstore

import (
	"bytes"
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
	format = 1

	infoBucket    = "swarmpact"
	formatKey     = "format"
	checksumKey   = "checksum"
	recordsBucket = "records"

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
	if err := info.Put([]byte(formatKey), []byte(strconv.Itoa(format))); err != nil {
		return err
	}
	return (&contents{info: info}).saveChecksum()
}

func openContents(tx *bbolt.Tx) (*contents, error) {
	c := &contents{info: tx.Bucket([]byte(infoBucket)), records: tx.Bucket([]byte(recordsBucket))}
	if c.info == nil {
		return nil, fmt.Errorf("%w: the file is damaged, or is another program's bbolt file", controller.ErrStoredFormat)
	}
	found, err := strconv.Atoi(string(c.info.Get([]byte(formatKey))))
	if err == nil && found > format {
		return nil, fmt.Errorf("%w: the file has format %d, from a later release; this one reads format %d", controller.ErrStoredFormat, found, format)
	}
	checksum := c.info.Get([]byte(checksumKey))
	if found != format || c.records == nil || len(checksum) != 8 {
		return nil, damaged("its format number, checksum or records are missing")
	}
	c.checksum = binary.BigEndian.Uint64(checksum)
	return c, nil
}

func (c *contents) saveChecksum() error {
	return c.info.Put([]byte(checksumKey), binary.BigEndian.AppendUint64(nil, c.checksum))
}

// readAll checks every record and copies it into a memory store.
func (c *contents) readAll(into *controller.MemoryStore) error {
	var sum uint64
	err := c.records.ForEach(func(key, value []byte) error {
		version, err := decodeVersion(key, value)
		if err != nil {
			return err
		}
		sum += storedCRC(value)
		partition, name, _ := strings.Cut(string(key), separator)
		record := controller.Record{Key: name, Version: version, Value: bytes.Clone(value[headerLength:])}
		return into.Commit(context.Background(), partition, controller.Transaction{Puts: []controller.Record{record}})
	})
	if err == nil && sum != c.checksum {
		return damaged("the records do not add up to its checksum, so some are missing or out of date")
	}
	return err
}

// apply makes a transaction's changes if its conditions hold.
func (c *contents) apply(partition string, tx controller.Transaction) (made bool, err error) {
	keyOf := func(name string) []byte { return []byte(partition + separator + name) }
	for _, condition := range tx.Conditions {
		var version int64
		key := keyOf(condition.Key)
		if value := c.records.Get(key); value != nil {
			version, err = decodeVersion(key, value)
		}
		if err != nil || version != condition.Version {
			return false, err
		}
	}
	// bbolt splits pages only when it commits, so inserting out of order takes quadratic time.
	for _, record := range slices.SortedFunc(slices.Values(tx.Puts), func(a, b controller.Record) int { return strings.Compare(a.Key, b.Key) }) {
		key := keyOf(record.Key)
		value := encode(key, record)
		c.checksum += storedCRC(value) - storedCRC(c.records.Get(key))
		if err := c.records.Put(key, value); err != nil {
			return false, err
		}
	}
	for _, name := range tx.Deletes {
		key := keyOf(name)
		c.checksum -= storedCRC(c.records.Get(key))
		if err := c.records.Delete(key); err != nil {
			return false, err
		}
	}
	return true, nil
}
