package digest

import (
	"errors"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/codec"
)

var (
	// ErrNoJSONForm reports a string that is not UTF-8, or an integer beyond ±(2^53 − 1).
	ErrNoJSONForm = errors.New("value has no exact JSON form")

	// ErrNotReady reports a target set that is not ready, and so has no digest.
	ErrNotReady = errors.New("only a ready target set has a digest")

	// ErrRepeatedNode reports a swarm node id that appears twice in a list to be sealed.
	ErrRepeatedNode = errors.New("swarm node id is repeated")
)

// ObservationV2 returns the digest of o, which the controller repeats in its receipt.
func ObservationV2(o contract.ObservationV2) (contract.Digest, error) {
	return sum((*codec.Writer).ObservationV2Digest, o)
}

// ObservationV2Input returns the bytes that [ObservationV2] hashes:
//
//	{"domain":"serve.zone/spark-swarm-observation-v2","observation":<all of o>}
func ObservationV2Input(o contract.ObservationV2) ([]byte, error) {
	return input((*codec.Writer).AppendObservationV2Input, o)
}

// ObservationV1 returns the digest that a controller uses to detect a replay of o. It is never sent.
func ObservationV1(o contract.ObservationV1) (contract.Digest, error) {
	return sum((*codec.Writer).ObservationV1Digest, o)
}

// ObservationV1Input returns the bytes that [ObservationV1] hashes:
//
//	{"domain":"serve.zone/spark-swarm-observation-v1","observation":<all of o>}
func ObservationV1Input(o contract.ObservationV1) ([]byte, error) {
	return input((*codec.Writer).AppendObservationV1Input, o)
}

// ManagerSnapshot returns the correct value for snapshot.SnapshotDigest, whatever it holds.
func ManagerSnapshot(swarmClusterID string, snapshot contract.ManagerSnapshot) (contract.Digest, error) {
	return sum((*codec.Writer).SnapshotDocumentDigest, contract.SnapshotDocument{SwarmClusterID: swarmClusterID, Snapshot: snapshot})
}

// ManagerSnapshotInput returns the bytes that [ManagerSnapshot] hashes:
//
//	{"domain":"serve.zone/swarm-manager-snapshot-v1","snapshot":<all but snapshotDigest>,"swarmClusterId":…}
func ManagerSnapshotInput(swarmClusterID string, snapshot contract.ManagerSnapshot) ([]byte, error) {
	return input((*codec.Writer).AppendSnapshotDocumentInput, contract.SnapshotDocument{SwarmClusterID: swarmClusterID, Snapshot: snapshot})
}

// TargetSet returns the correct value for set.TargetSetDigest, whatever it holds, or [ErrNotReady]. The digest
// covers the cluster ids and the targets, but not the generation or the times.
func TargetSet(set contract.TargetSet) (contract.Digest, error) {
	if set.State != contract.TargetSetStateReady {
		return "", ErrNotReady
	}
	return sum((*codec.Writer).TargetSetDigest, set)
}

// TargetSetInput returns the bytes that [TargetSet] hashes:
//
//	{"domain":"serve.zone/cluster-runtime-target-set-v1",
//	 "targetSet":{"cloudlyClusterId":…,"schemaVersion":1,"swarmClusterId":…,"targets":[…]}}
func TargetSetInput(set contract.TargetSet) ([]byte, error) {
	if set.State != contract.TargetSetStateReady {
		return nil, ErrNotReady
	}
	return input((*codec.Writer).AppendTargetSetInput, set)
}
