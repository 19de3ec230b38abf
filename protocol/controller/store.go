package controller

import "context"

// Store keeps versioned records for a [Controller], and need not understand them. Records are grouped in
// partitions, and each call is for one partition. Partition names and keys are 1 to 512 printable ASCII characters.
//
// Each call must be atomic, must see every commit that returned before it began, and must be safe for
// concurrent use. Neither side changes a Value once it has been handed over, so neither need copy it.
// Package storetest checks all this.
//
// A controller batches its calls, so one call can name thousands of keys. A call should return when its
// context ends. If it panics, the controller recovers, and only the requests that were waiting for it fail.
type Store interface {
	// Get returns one record for each key, in order. An absent one has its Key and version 0.
	Get(ctx context.Context, partition string, keys []string) ([]Record, error)

	// List returns all records of a partition, in any order.
	List(ctx context.Context, partition string) ([]Record, error)

	// Commit makes all of a transaction's changes if all its conditions hold. Otherwise it makes none
	// and returns [ErrConflict]. After any other error it has made all of them or none. It must never
	// return ErrConflict for a transaction that it made, as a retry after a lost reply could.
	Commit(ctx context.Context, partition string, tx Transaction) error
}

// These are aliases, so that they are identical to those of package record and still show their fields here.

// Record is one entry of a [Store].
type Record = struct {
	// Key names the record within its partition.
	Key string

	// Version distinguishes this write of the record from every other. The writer chooses it: it is positive,
	// uses all 63 bits and has no order. It is 0 for an absent record.
	Version int64

	// Value is any bytes.
	Value []byte
}

// Transaction is a conditional change to several records of one partition. No key is changed twice in it.
type Transaction = struct {
	// Conditions must all hold beforehand. They may name records that are not changed.
	Conditions []Condition

	// Puts are the records to create or replace.
	Puts []Record

	// Deletes are the keys to remove, if they are there.
	Deletes []string
}

// Condition holds when a record has a given version.
type Condition = struct {
	// Key names the record.
	Key string

	// Version is the version that the record must have. 0 means that it must be absent.
	Version int64
}
