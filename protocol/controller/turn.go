package controller

import (
	"context"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// Commits are optimistic, so a controller that is busier or nearer to the store could win every race. To
// prevent that, a batch that loses takes the turn: it writes the turn record, and while that exists other
// controllers do not commit. Its own commit deletes the record.
//
// The turn is a lease, and serves only fairness. Commits are correct without it, so another batch may take it
// over from a holder that is slow or has died.
const (
	// A turn lasts four times the holder's longest attempt, within these bounds.
	minTurn = time.Second
	maxTurn = 5 * time.Second

	// A waiting batch reads the turn record at intervals that double between these bounds.
	minTurnPoll = time.Millisecond
	maxTurnPoll = 16 * time.Millisecond

	// lossesBeforeTurn is how often a refresh loses before it takes the turn. If it did so at once, each
	// turn would make the other controller's next refresh take one too, and so on forever.
	lossesBeforeTurn = 3

	// lossesBeforeTakeover is how often a batch loses before it takes the turn even if another has just done
	// so. Otherwise the controller nearest to the store would always get it first.
	lossesBeforeTakeover = 5
)

// mustWait reports whether another batch had the turn when s was read.
func (b *batch) mustWait(s *clusterRecords) bool {
	return s.turn.Version != 0 && s.turn.Version != b.turnVersion
}

// awaitTurn prepares the next attempt after a loss. It returns ErrConflict if another batch got the turn first.
func (b *batch) awaitTurn(ctx context.Context) error {
	current, overdue, err := b.waitWhileTaken(ctx)
	if err != nil || !overdue && !b.mustDerive && b.losses < lossesBeforeTurn {
		return err
	}
	turn := record.Turn(min(max(4*b.longest, minTurn), maxTurn), contract.MillisOf(b.cfg.Now()))
	tx := Transaction{Puts: []Record{turn}}
	if b.losses < lossesBeforeTakeover {
		tx.Conditions = []Condition{{record.TurnKey, current}}
	}
	if err := b.store.Commit(ctx, b.partition, tx); err != nil {
		return err
	}
	b.turnVersion = turn.Version
	return nil
}

// waitWhileTaken waits until no other batch has the turn, but no longer than the first holder asked for.
// It returns the turn record's version by then.
func (b *batch) waitWhileTaken(ctx context.Context) (version int64, overdue bool, err error) {
	var deadline time.Time
	for pause := minTurnPoll; ; pause = min(2*pause, maxTurnPoll) {
		records, err := b.store.Get(ctx, b.partition, []string{record.TurnKey})
		if err != nil {
			return 0, false, err
		}
		if version = records[0].Version; version == 0 || version == b.turnVersion {
			return version, false, nil
		}
		if ends := b.turnDeadline(records[0]); deadline.IsZero() || ends.Before(deadline) {
			deadline = ends
		}
		if !time.Now().Before(deadline) {
			return version, true, nil
		}
		select {
		case <-ctx.Done():
			return 0, false, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// seenTurn is another batch's turn, and when it ends by the monotonic clock.
type seenTurn struct {
	version int64
	ends    time.Time
}

// turnDeadline returns when a turn ends. It is counted from when this controller first saw it, so that skew does not
// matter, and batches whose callers give up sooner add up their waits. One that is older than any skew has ended.
func (b *batch) turnDeadline(turn Record) time.Time {
	length, takenAt := record.DecodeTurn(turn)
	if takenAt.Add(maxTurn+contract.MaxFutureSkew) < contract.MillisOf(b.cfg.Now()) {
		length = 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.turns[b.clusterID].version != turn.Version {
		b.turns[b.clusterID] = seenTurn{turn.Version, time.Now().Add(min(length, maxTurn))}
	}
	return b.turns[b.clusterID].ends
}

// releaseTurn gives back a turn that ended without a commit. If that fails, the next batch takes it over.
func (b *batch) releaseTurn(ctx context.Context) {
	if b.turnVersion != 0 {
		_ = b.store.Commit(ctx, b.partition, Transaction{Conditions: []Condition{{record.TurnKey, b.turnVersion}}, Deletes: []string{record.TurnKey}})
	}
}
