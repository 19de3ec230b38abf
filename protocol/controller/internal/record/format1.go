package record

import (
	"context"
	"errors"
	"slices"
)

// Format 1 gives each node's actions a partition of their own, and has their texts inline.
const (
	format1OpenKey        = "open"
	format1HistoryKey     = "history"
	format1FinishedPrefix = "finished/"
)

func format1Partition(clusterID, nodeID string) string {
	return ActionPartition(clusterID) + "/" + nodeID
}

// UpgradeActions is for a node that has no open record. If an earlier format keeps actions for it elsewhere, it
// moves them to the cluster's action partition, and reports that they are there.
func UpgradeActions(ctx context.Context, store Store, clusterID, nodeID string) (found bool, err error) {
	from := format1Partition(clusterID, nodeID)
	records, err := store.List(ctx, from)
	if err != nil || len(records) == 0 {
		return false, InPartition(from, err)
	}
	open, finished, err := decodeFormat1Actions(records)
	if err != nil {
		return false, InPartition(from, err)
	}
	tx := Transaction{
		Conditions: []Condition{{Key: OpenKey(nodeID)}},
		Puts:       []Record{Actions(OpenKey(nodeID), open), Actions(FinishedKey(nodeID), finished)},
	}
	for _, action := range slices.Concat(open, finished) {
		if HasText(&action) {
			tx.Puts = append(tx.Puts, Text(TextKey(nodeID, action.ID), action.ResultText))
		}
	}
	to := ActionPartition(clusterID)
	if err := store.Commit(ctx, to, tx); err != nil && !errors.Is(err, ErrConflict) { // another call may have moved them
		return false, InPartition(to, err)
	}
	_ = DeleteEarlierActions(ctx, store, clusterID, nodeID) // what is left is never read again
	return true, nil
}

// DeleteEarlierActions deletes what [UpgradeActions] would move, whether or not it can be read.
func DeleteEarlierActions(ctx context.Context, store Store, clusterID, nodeID string) error {
	partition := format1Partition(clusterID, nodeID)
	records, err := store.List(ctx, partition)
	if err != nil || len(records) == 0 {
		return InPartition(partition, err)
	}
	var tx Transaction
	for _, r := range records {
		tx.Deletes = append(tx.Deletes, r.Key)
	}
	return InPartition(partition, store.Commit(ctx, partition, tx))
}

func decodeFormat1Actions(records []Record) (open, finished []Action, err error) {
	find := func(key string) Record {
		if i := slices.IndexFunc(records, func(r Record) bool { return r.Key == key }); i >= 0 {
			return records[i]
		}
		return Record{Key: key}
	}
	history := newDecoder(find(format1HistoryKey))
	finishedIDs := history.strings()
	if err := history.end(); err != nil {
		return nil, nil, err
	}
	for _, actionID := range finishedIDs {
		r := find(format1FinishedPrefix + actionID)
		actions, err := DecodeActions(r)
		if err != nil {
			return nil, nil, err
		}
		if len(actions) != 1 || actions[0].ID != actionID {
			return nil, nil, Damaged(r)
		}
		finished = append(finished, actions[0])
	}
	open, err = DecodeActions(find(format1OpenKey))
	return open, finished, err
}
