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
	losses   int
}

type result struct {
	outcome    Outcome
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

// await hands a job to its cluster's worker, which it starts if there is none.
func (c *Controller) await(ctx context.Context, clusterID string, j *job) (result, error) {
	if err := ctx.Err(); err != nil {
		return result{}, err
	}
	j.ctx, j.done = ctx, make(chan struct{})
	c.mu.Lock()
	waiting, working := c.waiting[clusterID]
	c.waiting[clusterID] = append(waiting, j)
	c.mu.Unlock()
	if !working {
		go c.work(clusterID)
	}
	select {
	case <-j.done:
		return j.result, j.err
	case <-ctx.Done():
		return result{}, ctx.Err()
	}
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

func (c *Controller) work(clusterID string) {
	for jobs := c.take(clusterID, nil); len(jobs) > 0; {
		began := c.cfg.Now()
		ctx, release := whileWanted(jobs)
		committed, err := c.runBatch(ctx, clusterID, jobs)
		release()
		err = inPartition(clusterPartition(clusterID), err)
		lost := errors.Is(err, ErrConflict)
		for _, j := range jobs {
			if j.losses++; j.ctx.Err() == nil && (!lost || j.losses == maxAttempts) {
				j.finish(err)
			}
		}
		if jobs = c.take(clusterID, jobs); committed && len(jobs) > 0 {
			// A worker that commits back to back would always finish ahead of another controller's, which
			// learns of its loss later. Resting for longer than a batch takes leaves that one a whole turn.
			rest(jobs, min(max(c.cfg.Now().Sub(began), 0)*3/2, maxRest))
			jobs = c.take(clusterID, jobs)
		}
	}
}

func rest(jobs []*job, d time.Duration) {
	if d <= 0 {
		return
	}
	ctx, release := whileWanted(jobs)
	defer release()
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// whileWanted returns a context that ends when those of all jobs have. It has the first one's values.
func whileWanted(jobs []*job) (ctx context.Context, release func()) {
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
