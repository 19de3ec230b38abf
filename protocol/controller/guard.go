package controller

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// guardedStore turns the bugs of a Store, a panic or a wrong number of records, into errors.
type guardedStore struct {
	store  Store
	logger *slog.Logger
}

func (s guardedStore) get(ctx context.Context, partition string, keys ...string) (records []Record, err error) {
	defer recoverAsError(s.logger, &err)
	if records, err = s.store.Get(ctx, partition, keys); err == nil && len(records) != len(keys) {
		return nil, fmt.Errorf("the store returned %d records for %d keys", len(records), len(keys))
	}
	return records, err
}

func (s guardedStore) list(ctx context.Context, partition string) (records []Record, err error) {
	defer recoverAsError(s.logger, &err)
	return s.store.List(ctx, partition)
}

func (s guardedStore) commit(ctx context.Context, partition string, tx Transaction) (err error) {
	defer recoverAsError(s.logger, &err)
	return s.store.Commit(ctx, partition, tx)
}

// recoverAsError, when deferred, stops a panic, logs it with its stack and stores it in err.
func recoverAsError(logger *slog.Logger, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
		logger.Error("recovered from a panic", "error", (*err).Error(), "stack", string(debug.Stack()))
	}
}

// inPartition says where an error of the store or of a record arose.
func inPartition(partition string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("partition %s: %w", partition, err)
}
