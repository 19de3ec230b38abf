package registry

import (
	"context"
	"errors"
	"fmt"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// request is a script call on one bucket.
type request struct {
	script Script
	bucket int
	hashes []string
	args   []string
}

// onBucket makes a request of a script whose keys are the four hashes that
// every bucket has.
func onBucket(script Script, bucket int, args ...string) request {
	return request{script, bucket, []string{format.Workers, format.Lists, format.Bindings, format.Epochs}, args}
}

// onHash makes a request of a script that has one key.
func onHash(script Script, bucket int, hash string, args ...string) request {
	return request{script, bucket, []string{hash}, args}
}

// failure says which call an error belongs to.
func (q request) failure(err error) error {
	return fmt.Errorf("%s on bucket %d: %w", q.script, q.bucket, err)
}

// errBadReply reports a backend that does not behave as the scripts do.
var errBadReply = errors.New("unexpected reply")

// runAll sends requests as one batch. It returns a result for each, and all of
// their errors joined. Each error names its call.
func (r *Registry) runAll(ctx context.Context, requests []request) ([]Result, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	calls := make([]Call, len(requests))
	for i, q := range requests {
		calls[i] = Call{Script: q.script, Keys: format.Keys(r.prefix, q.bucket, q.hashes...), Args: q.args}
	}
	results := r.backend.Run(ctx, calls)
	if len(results) != len(calls) {
		results = make([]Result, len(calls))
		for i := range results {
			results[i].Err = errBadReply
		}
	}
	var errs []error
	for i := range results {
		if results[i].Err != nil {
			results[i].Err = requests[i].failure(results[i].Err)
			errs = append(errs, results[i].Err)
		}
	}
	return results, errors.Join(errs...)
}

func (r *Registry) run(ctx context.Context, q request) ([]string, error) {
	results, err := r.runAll(ctx, []request{q})
	return results[0].Reply, err
}
