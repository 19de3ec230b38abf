package kind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/validate"
)

// Digested returns the names of the kinds that have a digest.
func Digested() []string {
	return []string{"observation-v1", "observation-v2", "manager-snapshot", "target-set"}
}

// HasDigest returns an error that lists the kinds with a digest, unless k is one.
func (k Kind) HasDigest() error {
	if slices.Contains(Digested(), k.Name) {
		return nil
	}
	return fmt.Errorf("the kind %s has no digest; these have one: %s", k.Name, strings.Join(Digested(), ", "))
}

// Digest parses a document and returns its digest input and its digest. The document must be valid,
// except that its own digest member may hold any string.
func (k Kind) Digest(data []byte) (input []byte, sum contract.Digest, err error) {
	if err := k.HasDigest(); err != nil {
		return nil, "", err
	}
	value, err := k.Parse(data)
	if slices.ContainsFunc(Problems(err), func(p validate.Problem) bool { return !isUnsealed(p) }) {
		return nil, "", err
	}
	var inputErr error
	switch v := value.(type) {
	case contract.ObservationV1:
		input, inputErr = digest.ObservationV1Input(v)
		sum, err = digest.ObservationV1(v)
	case contract.ObservationV2:
		input, inputErr = digest.ObservationV2Input(v)
		sum, err = digest.ObservationV2(v)
	case contract.SnapshotDocument:
		input, inputErr = digest.ManagerSnapshotInput(v.SwarmClusterID, v.Snapshot)
		sum, err = digest.ManagerSnapshot(v.SwarmClusterID, v.Snapshot)
	case contract.TargetSet:
		input, inputErr = digest.TargetSetInput(v)
		sum, err = digest.TargetSet(v)
	}
	if err = cmp.Or(err, inputErr); err != nil {
		return nil, "", err
	}
	return input, sum, nil
}

func isUnsealed(p validate.Problem) bool {
	return (p.Path == "$.snapshot.snapshotDigest" || p.Path == "$.targetSetDigest") &&
		(p.Rule == validate.RuleFormat || p.Rule == validate.RuleDigest)
}
