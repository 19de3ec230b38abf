package controller

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// maxRest bounds the pause between two commits of a busy worker.
const maxRest = 500 * time.Millisecond

type jobKind int

const (
	readJob jobKind = iota
	submitJob
	forgetJob
)

// job is a call that needs a full derivation. Each cluster has at most one worker, which takes all jobs
// that are waiting and gives them one read, one derivation and one commit. So a controller never races
// with itself, and a thousand nodes that start at once cost a few derivations.
type job struct {
	kind     jobKind
	nodeID   string
	report   Report // its snapshot holds only the digest
	snapshot Record

	ctx    context.Context
	done   chan struct{} // closed once result and err are final
	result result
	err    error

	// Only the worker touches these.
	finished bool
	attempts int
}

type result struct {
	outcome    ObservationOutcome
	derivation *derivation // shared, so read-only
}

// newSubmitJob returns a job that shares no snapshot with its caller, whom it may outlive.
func newSubmitJob(nodeID string, report Report) *job {
	j := &job{kind: submitJob, nodeID: nodeID, report: report}
	if report.Snapshot != nil {
		j.snapshot = snapshotRecord(report.Snapshot)
		j.report.Snapshot = &contract.ManagerSnapshot{SnapshotDigest: report.vote()}
	}
	return j
}

func (j *job) finish(err error) {
	if !j.finished {
		j.finished, j.err = true, err
		close(j.done)
	}
}

// await hands a job to its cluster's worker. If there is none, the caller does that work for one attempt.
func (c *Controller) await(ctx context.Context, clusterID string, j *job) (result, error) {
	if err := ctx.Err(); err != nil {
		return result{}, err
	}
	j.ctx, j.done = ctx, make(chan struct{})
	c.mu.Lock()
	waiting, working := c.waiting[clusterID]
	if working {
		waiting = append(waiting, j)
	}
	c.waiting[clusterID] = waiting
	c.mu.Unlock()
	if !working {
		c.lead(clusterID, j)
	}
	select {
	case <-j.done:
		return j.result, j.err
	case <-ctx.Done():
		return result{}, ctx.Err()
	}
}

// lead attempts the caller's own job, and leaves whatever remains to a goroutine, so that a caller never
// works for others. It does that after a panic in the store too, which net/http would survive.
func (c *Controller) lead(clusterID string, j *job) {
	var inHand []*job
	var pause time.Duration
	defer func() {
		if jobs := c.take(clusterID, inHand); len(jobs) > 0 {
			go c.work(clusterID, jobs, pause)
		}
	}()
	pause = c.attempt(clusterID, []*job{j})
	inHand = []*job{j}
}

// take adds the waiting jobs to those in hand, and drops the ones that nobody waits for. When that leaves
// none, the cluster has no worker any more.
func (c *Controller) take(clusterID string, jobs []*job) []*job {
	c.mu.Lock()
	defer c.mu.Unlock()
	jobs = slices.DeleteFunc(append(jobs, c.waiting[clusterID]...), func(j *job) bool {
		return j.finished || j.ctx.Err() != nil
	})
	if len(jobs) == 0 {
		delete(c.waiting, clusterID)
	} else {
		c.waiting[clusterID] = nil
	}
	return jobs
}

func (c *Controller) work(clusterID string, jobs []*job, pause time.Duration) {
	for len(jobs) > 0 {
		if pause > 0 {
			rest(jobs, pause)
			pause = 0
		} else {
			pause = c.attempt(clusterID, jobs)
		}
		jobs = c.take(clusterID, jobs)
	}
}

// attempt runs one batch and finishes its jobs, unless they lost the commit and may try again. It returns
// how long to rest before the next.
func (c *Controller) attempt(clusterID string, jobs []*job) (pause time.Duration) {
	began := c.cfg.Now()
	ctx, release := whileWanted(jobs)
	defer release()
	committed, err := c.runBatch(ctx, clusterID, jobs)
	if committed {
		// A worker that commits back to back would always finish ahead of another controller's, which learns
		// of its loss later. Resting for longer than a batch takes leaves that one a whole turn.
		pause = min(max(c.cfg.Now().Sub(began), 0)*3/2, maxRest)
	}
	err = inPartition(clusterPartition(clusterID), err)
	lost := errors.Is(err, ErrConflict)
	for _, j := range jobs {
		if j.attempts++; j.ctx.Err() == nil && (!lost || j.attempts == maxAttempts) {
			j.finish(err)
		}
	}
	return pause
}

func rest(jobs []*job, d time.Duration) {
	ctx, release := whileWanted(jobs)
	defer release()
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// whileWanted returns a context that ends when those of all jobs have. It has the first one's values.
func whileWanted(jobs []*job) (ctx context.Context, release func()) {
	if len(jobs) == 1 {
		return jobs[0].ctx, func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(jobs[0].ctx))
	var left atomic.Int64
	left.Store(int64(len(jobs)))
	leave := func() {
		if left.Add(-1) == 0 {
			cancel()
		}
	}
	stops := make([]func() bool, len(jobs))
	for i, j := range jobs {
		stops[i] = context.AfterFunc(j.ctx, leave)
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}
