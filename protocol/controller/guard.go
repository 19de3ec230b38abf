package controller

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
)

// guardedStore turns the bugs of a Store, a panic or a wrong number of records, into errors.
type guardedStore struct {
	store  Store
	logger *slog.Logger
}

func (s guardedStore) Get(ctx context.Context, partition string, keys []string) (records []Record, err error) {
	defer batcher.Recover(s.logger, &err)
	if records, err = s.store.Get(ctx, partition, keys); err == nil && len(records) != len(keys) {
		return nil, fmt.Errorf("the store returned %d records for %d keys", len(records), len(keys))
	}
	return records, err
}

func (s guardedStore) List(ctx context.Context, partition string) (records []Record, err error) {
	defer batcher.Recover(s.logger, &err)
	return s.store.List(ctx, partition)
}

func (s guardedStore) Commit(ctx context.Context, partition string, tx Transaction) (err error) {
	defer batcher.Recover(s.logger, &err)
	return s.store.Commit(ctx, partition, tx)
}
