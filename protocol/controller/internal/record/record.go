// Package record knows what a controller stores: the name of each partition and key, the layout of each value,
// its checksum, and every earlier format. docs/controller-format.md specifies them.
package record

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

// These are identical to the types of the same names in package controller, which documents them.
type (
	// Record is one entry of a store.
	Record = struct {
		Key     string
		Version int64
		Value   []byte
	}

	// Condition holds when a record has a given version.
	Condition = struct {
		Key     string
		Version int64
	}

	// Transaction is a conditional change to one partition.
	Transaction = struct {
		Conditions []Condition
		Puts       []Record
		Deletes    []string
	}

	// Store keeps records.
	Store interface {
		Get(ctx context.Context, partition string, keys []string) ([]Record, error)
		List(ctx context.Context, partition string) ([]Record, error)
		Commit(ctx context.Context, partition string, tx Transaction) error
	}
)

// MaxAttempts is how often a writer may lose to another before it gives up.
const MaxAttempts = 32

var (
	// ErrConflict reports that a condition of a commit did not hold.
	ErrConflict = errors.New("another writer committed first")

	// ErrFormat reports a record that is damaged, or is in a later format.
	ErrFormat = errors.New("unreadable stored record")

	// ErrDamaged marks the cases of ErrFormat that no later format can have caused.
	ErrDamaged = errors.New("is damaged")
)

// missingError is ErrDamaged for a record that must exist.
type missingError struct{}

func (missingError) Error() string { return "is missing" }
func (missingError) Unwrap() error { return ErrDamaged }

// Damaged returns the error for a record that is damaged, or is absent although it must exist.
func Damaged(r Record) error {
	cause := ErrDamaged
	if r.Version == 0 {
		cause = missingError{}
	}
	return fmt.Errorf("%w: %q %w", ErrFormat, r.Key, cause)
}

// InPartition says where an error of the store or of a record arose. It returns nil for nil.
func InPartition(partition string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("partition %s: %w", partition, err)
}

// NewVersion returns a random version. A counter would repeat after a delete or a restore from backup, and
// let a commit through that was computed from other content.
func NewVersion() int64 { return 1 + rand.Int64N(math.MaxInt64) }
