package registry

import (
	"context"
	"maps"
	"slices"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// maxRechecked is how many workers that seem to be missing are read again.
const maxRechecked = 32

// checkBucketCounts logs signs of a process with too few buckets. The count is
// not stored, so nothing else would show why some look-ups miss a worker.
func (s sweep) checkBucketCounts(ctx context.Context, buckets int) {
	last := buckets - 1
	if missing, example, err := s.missingFrom(ctx, last); err != nil {
		s.reg.log.WarnContext(ctx, "registry: cannot compare the first bucket with the last", "error", err)
	} else if missing > 0 {
		s.reg.log.WarnContext(ctx, "registry: live workers are missing from the last bucket, so some look-ups miss them; their process may have too few buckets",
			"bucket", last, "workers", missing, "session", example.SessionID, "client", example.ClientID)
	}
	// An error here is no fault: this process has no use for that bucket.
	if beyond, _ := s.liveWorkers(ctx, buckets); len(beyond) > 0 {
		s.reg.log.WarnContext(ctx, "registry: live workers are on a bucket that this process does not use; it has too few buckets",
			"bucket", buckets, "workers", len(beyond))
	}
}

// missingFrom counts the workers that are live on bucket 0 but not on a mirror,
// and returns one of them.
func (s sweep) missingFrom(ctx context.Context, mirror int) (count int, example format.Record, err error) {
	if mirror == 0 {
		return 0, example, nil
	}
	missing, err := s.liveWorkers(ctx, 0)
	if err != nil {
		return 0, example, err
	}
	present, err := s.liveWorkers(ctx, mirror)
	if err != nil {
		return 0, example, err
	}
	maps.DeleteFunc(missing, func(id string, _ bool) bool { return present[id] })

	// A worker may have been registering or closing while the buckets were read.
	ids := slices.Sorted(maps.Keys(missing))[:min(len(missing), maxRechecked)]
	var requests []request
	for _, id := range ids {
		for _, bucket := range []int{0, mirror} {
			requests = append(requests, request{ScriptClient, bucket, []string{format.Workers}, []string{id}})
		}
	}
	results, err := s.reg.runAll(ctx, requests)
	for i, id := range ids {
		record, onFirst := s.liveRecord(id, results[2*i])
		if _, onMirror := s.liveRecord(id, results[2*i+1]); onFirst && !onMirror {
			return len(missing) - i, record, err
		}
	}
	return 0, example, err
}

func (s sweep) liveWorkers(ctx context.Context, bucket int) (map[string]bool, error) {
	live := map[string]bool{}
	return live, s.reg.scan(ctx, bucket, format.Workers, func(id, text string) {
		if record, ok := format.ParseStored(id, text); ok && s.now < record.ExpiresAt {
			live[id] = true
		}
	})
}

func (s sweep) liveRecord(id string, result Result) (format.Record, bool) {
	if len(result.Reply) != 1 {
		return format.Record{}, false
	}
	record, ok := format.ParseStored(id, result.Reply[0])
	return record, ok && s.now < record.ExpiresAt
}
