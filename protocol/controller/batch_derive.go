package controller

import (
	"context"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// derive answers all of the batch's jobs with one read of the whole cluster, one derivation and at most one commit.
func (b *batch) derive(ctx context.Context) error {
	records, err := b.store.List(ctx, b.partition)
	if err != nil {
		return err
	}
	s, err := parseCluster(records)
	if err != nil {
		return err
	}
	now, err := b.now()
	if err != nil {
		return err
	}
	b.remember(b.clusterID, s.generation())
	restarted := b.restarted(s)
	ch := b.apply(s, now)
	if b.prune(); len(b.calls) == 0 {
		return nil
	}
	tx := s.updateSnapshots(ch, contract.MillisOf(now), millis(b.cfg.FreshFor))
	d, err := b.deriveFrom(s, contract.MillisOf(now), restarted)
	if err != nil {
		return err
	}
	b.logDamage(ctx, s, d)

	withheld := d.snapshotErr != nil && !b.has(forgetJob) // nobody is given the set
	if len(ch.before) > 0 || d.generation != s.generation() && !withheld {
		b.mustDerive = true // for the next attempt, if this commit loses
		tx.Conditions = append(tx.Conditions, Condition{record.MarkerKey, s.markerVersion})
		tx.Puts = append(tx.Puts, newHead(d).record())
		if err := b.commit(ctx, s, ch, d.generation.Number, tx); err != nil {
			return err
		}
	} else if withheld {
		return d.snapshotErr
	}
	b.remember(b.clusterID, d.generation)
	b.notifyWatchers(d)
	for _, c := range b.calls {
		if c.In.kind == readJob && d.snapshotErr != nil {
			c.Answer(jobResult{}, record.InPartition(b.partition, d.snapshotErr))
		} else if c.In.kind != submitJob {
			c.Answer(jobResult{derivation: d}, nil)
		}
	}
	return nil
}

// updateSnapshots adds the accepted reports' snapshots to s and removes those that no report votes for.
// It returns the transaction that does the same to the store.
//
// First it withdraws each vote that expired freshFor ago, such as a replaced manager's. That must hold by the
// latest vote's time too, so that a controller whose clock jumps ahead withdraws none.
func (s *clusterRecords) updateSnapshots(ch *changes, now, freshFor contract.Millis) (tx Transaction) {
	var latest contract.Millis
	for _, n := range s.nodes {
		if n.vote != "" {
			latest = max(latest, min(n.Report.ObservedAt, n.AcceptedAt, now))
		}
	}
	voted := map[contract.Digest]bool{}
	for nodeID, n := range s.nodes {
		if n.vote == "" {
			continue
		}
		if _, changed := ch.before[nodeID]; changed || latest < n.freshness(freshFor).until+freshFor {
			voted[n.vote] = true
		} else {
			n.vote = ""
			tx.Puts = append(tx.Puts, n.record(nodeID))
		}
	}
	for sum, r := range s.snapshots {
		if !voted[sum] {
			delete(s.snapshots, sum)
			tx.Deletes = append(tx.Deletes, r.Key)
		}
	}
	for _, j := range ch.snapshots {
		if voted[j.vote] && s.lacksSnapshot(j) {
			r := j.snapshot
			r.Version = record.NewVersion()
			put(&s.snapshots, j.vote, r)
			tx.Puts = append(tx.Puts, r)
		}
	}
	return tx
}

func (b *batch) deriveFrom(s *clusterRecords, now contract.Millis, restarted bool) (*derivation, error) {
	snapshots, damagedSnapshots := s.decodeSnapshots()
	view := clusterView{
		clusterID:        b.clusterID,
		freshFor:         millis(b.cfg.FreshFor),
		previous:         b.previousGeneration(b.clusterID, s),
		grace:            b.grace,
		nodes:            s.nodes,
		snapshots:        snapshots,
		damagedNodeIDs:   s.damagedNodeIDs(),
		damagedSnapshots: damagedSnapshots,
	}
	if restarted {
		view.previous.Grace.RestartedAt = max(now, b.startedAt)
	}
	return view.deriveAt(view.previous.derivationTime(now))
}

func (b *batch) logDamage(ctx context.Context, s *clusterRecords, d *derivation) {
	if s.headLost {
		b.cfg.Logger.ErrorContext(ctx, "the stored generation is damaged or missing; continuing from the clock", "cluster", b.clusterID)
	}
	if ids := d.damagedNodeIDs; len(ids) > 0 {
		b.cfg.Logger.ErrorContext(ctx, "nodes with damaged records are left out until they are forgotten",
			"cluster", b.clusterID, "count", len(ids), "node", ids[0])
	}
	if d.snapshotErr != nil {
		b.cfg.Logger.ErrorContext(ctx, "a snapshot is damaged; a manager's next report replaces it",
			"cluster", b.clusterID, "error", d.snapshotErr.Error())
	}
}
