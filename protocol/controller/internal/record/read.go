package record

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
)

// GetEach is a Get in which a record that the store cannot read does not fail the others. Such a record comes
// back as absent, and its error is in refused. The keys are read together, or else in order.
func GetEach(ctx context.Context, store Store, partition string, keys []string) (records []Record, refused map[string]error, err error) {
	records, err = store.Get(ctx, partition, keys)
	if !errors.Is(err, ErrFormat) {
		return records, nil, InPartition(partition, err)
	}
	if len(keys) == 1 {
		return []Record{{Key: keys[0]}}, map[string]error{keys[0]: InPartition(partition, err)}, nil
	}
	records, refused = nil, map[string]error{}
	for half := range slices.Chunk(keys, (len(keys)+1)/2) {
		some, more, err := GetEach(ctx, store, partition, half)
		if err != nil {
			return nil, nil, err
		}
		records = append(records, some...)
		maps.Copy(refused, more)
	}
	return records, refused, nil
}

// Reader reads single records. Calls for one partition that overlap share one Get.
type Reader struct {
	store   Store
	batches batcher.Batcher[string, Record]
}

// NewReader returns a reader of the store. The logger gets its panics.
func NewReader(store Store, logger *slog.Logger) *Reader {
	r := &Reader{store: store}
	r.batches.Run, r.batches.Logger = r.run, logger
	return r
}

// Get returns the record as it is at some moment of the call.
func (r *Reader) Get(ctx context.Context, partition, key string) (Record, error) {
	return r.batches.Do(ctx, partition, key)
}

func (r *Reader) run(ctx context.Context, partition string, calls []*batcher.Call[string, Record]) error {
	keys := make([]string, len(calls))
	for i, call := range calls {
		keys[i] = call.In
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	records, refused, err := GetEach(ctx, r.store, partition, keys)
	if err != nil {
		return err
	}
	for _, call := range calls {
		i, _ := slices.BinarySearch(keys, call.In)
		call.Answer(records[i], refused[call.In])
	}
	return nil
}

// Retry repeats attempt while it loses to another writer, up to MaxAttempts times and for batcher.Timeout in all.
func Retry(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, batcher.Timeout)
	defer cancel()
	err := attempt(ctx)
	for losses := 1; errors.Is(err, ErrConflict) && losses < MaxAttempts; losses++ {
		err = attempt(ctx)
	}
	return err
}
