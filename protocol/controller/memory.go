package controller

import (
	"context"
	"sync"
)

// MemoryStore is a [Store] that lasts as long as the process. Controllers in one process can share it.
// Queued actions and replay protection end with it.
type MemoryStore struct {
	mu         sync.RWMutex
	partitions map[string]map[string]Record
}

// NewMemoryStore returns an empty store.
func NewMemoryStore() *MemoryStore { return &MemoryStore{} }

// Get implements [Store].
func (s *MemoryStore) Get(ctx context.Context, partition string, keys []string) ([]Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	found := make([]Record, len(keys))
	s.mu.RLock()
	defer s.mu.RUnlock()
	records := s.partitions[partition]
	for i, key := range keys {
		found[i] = records[key]
		found[i].Key = key
	}
	return found, nil
}

// List implements [Store].
func (s *MemoryStore) List(ctx context.Context, partition string) ([]Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	records := s.partitions[partition]
	found := make([]Record, 0, len(records))
	for _, record := range records {
		found = append(found, record)
	}
	return found, nil
}

// Commit implements [Store].
func (s *MemoryStore) Commit(ctx context.Context, partition string, tx Transaction) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	records := s.partitions[partition]
	for _, condition := range tx.Conditions {
		if records[condition.Key].Version != condition.Version {
			return ErrConflict
		}
	}
	if records == nil {
		if s.partitions == nil {
			s.partitions = map[string]map[string]Record{}
		}
		records = map[string]Record{}
		s.partitions[partition] = records
	}
	for _, record := range tx.Puts {
		records[record.Key] = record
	}
	for _, key := range tx.Deletes {
		delete(records, key)
	}
	if len(records) == 0 {
		delete(s.partitions, partition)
	}
	return nil
}
