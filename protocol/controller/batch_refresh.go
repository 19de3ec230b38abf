package controller

import (
	"bytes"
	"context"
	"slices"

	"github.com/swarmpact/swarmpact/contract"
)

// refresh answers the batch's reports from the head and their own nodes' records, which costs the same in
// a cluster of any size. If an accepted report could change the generation, it commits nothing and leaves
// the accepted reports to a derivation.
func (b *batch) refresh(ctx context.Context) error {
	records, err := b.store.get(ctx, b.partition, b.refreshKeys()...)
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
	highest := b.remember(b.clusterID, s.generation())
	ch := b.apply(s, now)
	if len(ch.before) == 0 {
		return nil
	}
	headIsCurrent := s.head != nil && s.head.generation == highest
	b.mustDerive = !headIsCurrent || !b.canRefresh(s, ch, contract.MillisOf(now))
	switch {
	case b.mustWait(s): // a derivation could not commit either
		return ErrConflict
	case b.mustDerive:
		return nil
	}
	tx := Transaction{Puts: []Record{markerRecord()}}
	for nodeID, old := range ch.before {
		tx.Conditions = append(tx.Conditions, Condition{nodePrefix + nodeID, old.version})
	}
	return b.commit(ctx, s, ch, highest.Number, tx)
}

func (b *batch) refreshKeys() []string {
	keys := append(make([]string, 0, 3+len(b.calls)), headKey, turnKey)
	for _, c := range b.calls {
		if c.in.kind == submitJob {
			keys = append(keys, nodePrefix+c.in.nodeID)
		}
		if c.in.vote != "" {
			keys = append(keys, c.in.snapshot.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (b *batch) canRefresh(s *clusterRecords, ch *changes, now contract.Millis) bool {
	for nodeID, old := range ch.before {
		if old == nil || !s.head.allowsRefresh(old, s.nodes[nodeID], now, millis(b.cfg.FreshFor)) {
			return false
		}
	}
	return !slices.ContainsFunc(ch.snapshots, s.lacksSnapshot)
}

// lacksSnapshot reports whether the job's snapshot is absent, damaged or in an earlier format.
func (s *clusterRecords) lacksSnapshot(j *job) bool {
	return !bytes.Equal(s.snapshots[j.vote].Value, j.snapshot.Value)
}
