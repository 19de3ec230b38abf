package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

type jobKind int

const (
	readJob jobKind = iota
	submitJob
	forgetJob
)

// job is a request to read a cluster's set, to submit a report, or to forget a node.
type job struct {
	kind   jobKind
	nodeID string

	// A submitted report's snapshot is kept encoded, since the job can outlive the caller who owns it.
	report   Report // without its snapshot
	vote     contract.Digest
	snapshot Record
}

type jobResult struct {
	outcome    ObservationOutcome // of a submit, without the report
	derivation *derivation        // of a read or a forget; shared, so read-only
}

type jobCall = batcher.Call[job, jobResult]

// batch is the jobs of one cluster that are handled together. A controller runs one batch at a time for
// each cluster, so it never races with itself, and a thousand reports that arrive together share their
// round trips. The comment on [head] explains the two kinds of commit that it makes.
type batch struct {
	*Controller
	clusterID, partition string
	calls                []*jobCall // those that still need an answer

	losses      int           // how many attempts have ended in a conflict
	longest     time.Duration // the longest attempt so far
	turnVersion int64         // the version of the turn record, while this batch holds the turn
	mustDerive  bool          // a change needs a derivation, so a refresh is not worth trying
}

// runJobs answers a batch's calls, starting again whenever another controller commits first.
func (c *Controller) runJobs(ctx context.Context, clusterID string, calls []*jobCall) error {
	b := &batch{Controller: c, clusterID: clusterID, partition: record.ClusterPartition(clusterID), calls: slices.Clone(calls)}
	b.mustDerive = b.has(forgetJob)
	defer b.releaseTurn(ctx)
	err := b.attempt(ctx)
	for b.losses = 1; errors.Is(err, ErrConflict) && b.losses < record.MaxAttempts; b.losses++ {
		if err = b.awaitTurn(ctx); err == nil {
			err = b.attempt(ctx)
		}
	}
	return record.InPartition(b.partition, err)
}

// attempt tries a refresh first, and derives for the calls that this leaves unanswered.
func (b *batch) attempt(ctx context.Context) error {
	began := time.Now()
	defer func() { b.longest = max(b.longest, time.Since(began)) }()
	b.prune()
	if b.has(submitJob) && !b.mustDerive {
		if err := b.refresh(ctx); err != nil {
			return err
		}
	}
	if b.prune(); len(b.calls) == 0 {
		return nil
	}
	return b.derive(ctx)
}

// prune drops the calls that have an answer, or whose callers have given up.
func (b *batch) prune() { b.calls = slices.DeleteFunc(b.calls, (*jobCall).Done) }

func (b *batch) has(kind jobKind) bool {
	return slices.ContainsFunc(b.calls, func(c *jobCall) bool { return c.In.kind == kind })
}

// changes is what a batch's jobs do to the records that it read.
type changes struct {
	before    map[string]*storedNode // each changed node as it was read, or nil
	snapshots []*job                 // the accepted reports that carry a snapshot
	pending   []pendingAnswer        // the answers that may be given only once the changes are committed
}

type pendingAnswer struct {
	call    *jobCall
	outcome ObservationOutcome
}

// apply runs the jobs in order against s, and changes s as it goes. A rejection or a replay that depends
// only on what is stored is answered at once.
func (b *batch) apply(s *clusterRecords, now time.Time) *changes {
	ch := &changes{before: map[string]*storedNode{}}
	for _, c := range b.calls {
		j := &c.In
		old, damage := s.nodes[j.nodeID], s.damaged[j.nodeID]
		_, changed := ch.before[j.nodeID]
		switch {
		case j.kind == forgetJob && (old != nil || damage != nil):
			delete(s.nodes, j.nodeID)
			delete(s.damaged, j.nodeID)
		case j.kind != submitJob: // a read, or the forget of an unknown node
			continue
		case damage != nil: // without its sessions, a replay cannot be told from a new report
			c.Answer(jobResult{}, record.InPartition(b.partition, damage))
			continue
		default:
			decision := accept(old.state(), j.report, now, b.grace)
			if !decision.Changed() && !changed {
				c.Answer(jobResult{outcome: decision.outcome(now)}, nil)
				continue
			}
			ch.pending = append(ch.pending, pendingAnswer{c, decision.outcome(now)})
			if !decision.Changed() {
				continue
			}
			s.nodes[j.nodeID] = old.followedBy(decision.State, j.vote)
			if j.vote != "" {
				ch.snapshots = append(ch.snapshots, j)
			}
		}
		if !changed {
			ch.before[j.nodeID] = old
		}
	}
	return ch
}

// commit writes the changed nodes along with tx, and then answers the reports with the generation. It
// fails if the head is not as it was read, or another controller has the turn. It also releases the turn.
func (b *batch) commit(ctx context.Context, s *clusterRecords, ch *changes, generation int64, tx Transaction) error {
	if b.mustWait(s) {
		return ErrConflict
	}
	tx.Conditions = append(tx.Conditions, Condition{record.HeadKey, s.headVersion}, Condition{record.TurnKey, s.turn.Version})
	if s.turn.Version != 0 {
		tx.Deletes = append(tx.Deletes, record.TurnKey)
	}
	for nodeID := range ch.before {
		if n := s.nodes[nodeID]; n != nil {
			n.Generation = generation
			tx.Puts = append(tx.Puts, n.record(nodeID))
		} else {
			tx.Deletes = append(tx.Deletes, record.NodePrefix+nodeID)
		}
	}
	if err := b.store.Commit(ctx, b.partition, tx); err != nil {
		return err
	}
	b.turnVersion = 0
	for _, v := range ch.pending {
		if v.outcome.Code == "" {
			v.outcome.Generation = generation
		}
		v.call.Answer(jobResult{outcome: v.outcome}, nil)
	}
	return nil
}
