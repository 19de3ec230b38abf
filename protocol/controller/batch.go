package controller

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// batch is one reading of a cluster's partition, and the changes that jobs make to it.
type batch struct {
	head        head
	headVersion int64
	nodes       map[string]NodeState
	versions    map[string]int64 // by node id, as read
	snapshots   map[contract.Digest]Record

	changed      map[string]bool // by node id
	newSnapshots map[contract.Digest]Record
	unsettled    []*job // those whose receipts will hold the generation that the batch ends on
}

// runBatch makes one attempt at the jobs. It finishes those that need no derivation. The results of the
// others hold if it returns no error.
func (c *Controller) runBatch(ctx context.Context, clusterID string, jobs []*job) (committed bool, err error) {
	partition := clusterPartition(clusterID)
	records, err := c.cfg.Store.List(ctx, partition)
	if err != nil {
		return false, err
	}
	b, err := newBatch(records, c.cfg.FirstGeneration)
	if err != nil {
		return false, err
	}
	now, err := c.now()
	if err != nil {
		return false, err
	}
	needsSet := false
	for _, j := range jobs {
		b.apply(j, now)
		needsSet = needsSet || !j.finished
	}
	if !needsSet {
		return false, nil
	}
	inUse, err := b.loadSnapshots()
	if err != nil {
		return false, err
	}
	d, err := derive(ClusterState{clusterID, b.nodes, b.head.generation, c.cfg.FreshFor}, now)
	if err != nil {
		return false, err
	}
	for _, j := range b.unsettled {
		j.result.outcome.Generation = d.generation.Number
	}
	for _, j := range jobs {
		if j.kind != submitJob {
			j.result.derivation = d
		}
	}
	// A first generation other than 0 is stored once seen, since the next controller may have a lower one.
	isStored := d.generation == b.head.generation && (b.headVersion != 0 || d.generation.Number == 0)
	if isStored && len(b.changed) == 0 {
		return false, nil
	}
	err = c.cfg.Store.Commit(ctx, partition, b.transaction(d.head(&b.head), inUse))
	return err == nil, err
}

func newBatch(records []Record, firstGeneration int64) (*batch, error) {
	b := &batch{
		head:         head{generation: Generation{Number: firstGeneration}},
		nodes:        make(map[string]NodeState, len(records)),
		versions:     make(map[string]int64, len(records)),
		snapshots:    map[contract.Digest]Record{},
		changed:      map[string]bool{},
		newSnapshots: map[contract.Digest]Record{},
	}
	for _, r := range records {
		var err error
		if nodeID, ok := strings.CutPrefix(r.Key, nodePrefix); ok {
			b.versions[nodeID] = r.Version
			b.nodes[nodeID], err = decodeNode(r)
		} else if sum, ok := strings.CutPrefix(r.Key, snapshotPrefix); ok {
			b.snapshots[contract.Digest(sum)] = r
		} else if r.Key == headKey {
			b.headVersion = r.Version
			b.head, err = decodeHead(r)
		} else {
			err = fmt.Errorf("%w: %q is of no kind that this release knows", ErrStoredFormat, r.Key)
		}
		if err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *batch) apply(j *job, now time.Time) {
	state, known := b.nodes[j.nodeID]
	if j.kind == forgetJob && known {
		delete(b.nodes, j.nodeID)
		b.changed[j.nodeID] = true
	}
	if j.kind != submitJob {
		return
	}
	decision := Accept(state, j.report, now)
	j.result.outcome = decision.outcome(now)
	if decision.Changed() {
		b.nodes[j.nodeID], b.changed[j.nodeID] = decision.State, true
		if vote := j.report.vote(); vote != "" {
			b.newSnapshots[vote] = j.snapshot
		}
	}
	switch {
	case !b.changed[j.nodeID]: // the verdict rests on what is stored
		j.finish(nil)
	case decision.Code == "":
		b.unsettled = append(b.unsettled, j)
	}
}

// loadSnapshots gives each report its whole snapshot, and returns those.
func (b *batch) loadSnapshots() (map[contract.Digest]*contract.ManagerSnapshot, error) {
	loaded := map[contract.Digest]*contract.ManagerSnapshot{}
	for nodeID, state := range b.nodes {
		vote := state.Report.vote()
		if vote == "" {
			continue
		}
		if loaded[vote] == nil {
			record, found := b.snapshots[vote]
			if !found {
				record, found = b.newSnapshots[vote]
			}
			if !found {
				return nil, fmt.Errorf("%w: the snapshot of %q is missing", ErrStoredFormat, nodePrefix+nodeID)
			}
			var err error
			if loaded[vote], err = decodeSnapshot(record, vote); err != nil {
				return nil, err
			}
		}
		state.Report.Snapshot = loaded[vote]
		b.nodes[nodeID] = state
	}
	return loaded, nil
}

func (b *batch) transaction(next head, inUse map[contract.Digest]*contract.ManagerSnapshot) Transaction {
	tx := Transaction{Conditions: []Condition{{headKey, b.headVersion}}, Puts: []Record{next.record()}}
	for nodeID := range b.changed {
		key := nodePrefix + nodeID
		tx.Conditions = append(tx.Conditions, Condition{key, b.versions[nodeID]})
		if state, kept := b.nodes[nodeID]; kept {
			state.Generation = next.generation.Number
			tx.Puts = append(tx.Puts, nodeRecord(key, &state))
		} else {
			tx.Deletes = append(tx.Deletes, key)
		}
	}
	for nodeID, state := range b.nodes {
		if next.outdatedBy(&b.head, &state) && !b.changed[nodeID] {
			tx.Conditions = append(tx.Conditions, Condition{nodePrefix + nodeID, b.versions[nodeID]})
		}
	}
	for sum, record := range b.snapshots {
		if inUse[sum] == nil {
			tx.Deletes = append(tx.Deletes, record.Key)
		}
	}
	for sum, record := range b.newSnapshots {
		if _, stored := b.snapshots[sum]; !stored && inUse[sum] != nil {
			tx.Puts = append(tx.Puts, record)
		}
	}
	return tx
}
