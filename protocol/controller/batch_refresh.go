package controller

import (
	"bytes"
	"context"
	"slices"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

// refresh answers the batch's reports from the head and their own nodes' records, which costs the same in
// a cluster of any size. If an accepted report could change the generation, it commits nothing and leaves
// the accepted reports to a derivation.
func (b *batch) refresh(ctx context.Context) error {
	records, err := b.store.Get(ctx, b.partition, b.refreshKeys())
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
	highest, isHighest := b.remember(b.clusterID, s.generation())
	restarted := b.restarted(s)
	ch := b.apply(s, now)
	if len(ch.before) == 0 {
		return nil
	}
	b.mustDerive = s.head == nil || restarted || !isHighest || !b.canRefresh(s, ch, contract.MillisOf(now))
	switch {
	case b.mustWait(s): // a derivation could not commit either
		return ErrConflict
	case b.mustDerive:
		return nil
	}
	tx := Transaction{Puts: []Record{record.Marker()}}
	for nodeID, old := range ch.before {
		tx.Conditions = append(tx.Conditions, Condition{record.NodePrefix + nodeID, old.version})
	}
	return b.commit(ctx, s, ch, highest.Number, tx)
}

func (b *batch) refreshKeys() []string {
	keys := append(make([]string, 0, 3+len(b.calls)), record.HeadKey, record.TurnKey)
	for _, c := range b.calls {
		if c.In.kind == submitJob {
			keys = append(keys, record.NodePrefix+c.In.nodeID)
		}
		if c.In.vote != "" {
			keys = append(keys, c.In.snapshot.Key)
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
