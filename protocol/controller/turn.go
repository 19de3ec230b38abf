package controller

import (
	"context"
	"time"

	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// Commits are optimistic, so a controller that is busier or nearer to the store could win every race. To
// prevent that, a batch that loses takes the turn: it writes the turn record, and while that exists other
// controllers do not commit. Its own commit deletes the record.
//
// The turn is a lease, and serves only fairness. Commits are correct without it, so another batch may take it
// over from a holder that is slow or has died. Waits use the monotonic clock, so skew does not matter.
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
	turn := record.Turn(min(max(4*b.longest, minTurn), maxTurn))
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
		if deadline.IsZero() {
			deadline = time.Now().Add(min(record.DecodeTurn(records[0]), maxTurn))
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

// releaseTurn gives back a turn that ended without a commit. If that fails, the next batch takes it over.
func (b *batch) releaseTurn(ctx context.Context) {
	if b.turnVersion != 0 {
		_ = b.store.Commit(ctx, b.partition, Transaction{Conditions: []Condition{{record.TurnKey, b.turnVersion}}, Deletes: []string{record.TurnKey}})
	}
}
