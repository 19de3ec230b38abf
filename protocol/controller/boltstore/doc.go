// Package boltstore keeps a controller's state in one bbolt file. It is the durable store for a single
// controller, and needs no server.
//
// A commit returns only after it is synced to disk, and commits that overlap share one sync. Reads come
// from a copy of all records in memory, which [Open] loads while it checks the file.
//
// # File format
//
// The bucket "swarmpact" has two keys: "format", which is the text "2", and "checksum", the sum of all
// records' CRCs in 8 bytes. The bucket "records" has one key for each record: its partition, a zero byte and
// its key. The value is a CRC in 4 bytes, the record's version in 8, and the record's value. The CRC is the
// CRC-32C of the bbolt key and the rest of the value. Numbers are big-endian. A value of over 2,048 bytes is
// in a bucket of that key, under "value", so that changing its neighbours does not rewrite it.
//
// Format 1 has no such buckets. [Open] converts it, in one transaction.
package boltstore
