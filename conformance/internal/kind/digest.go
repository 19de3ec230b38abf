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
	var names []string
	for _, k := range All() {
		if k.digest != nil {
			names = append(names, k.Name)
		}
	}
	return names
}

// HasDigest returns an error that lists the kinds with a digest, unless k is one.
func (k Kind) HasDigest() error {
	if k.digest != nil {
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
	if problems := slices.DeleteFunc(Problems(err), k.isUnsealed); len(problems) > 0 {
		return nil, "", problems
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
	default:
		err = fmt.Errorf("package digest has no function for the kind %s", k.Name)
	}
	if err = cmp.Or(err, inputErr); err != nil {
		return nil, "", err
	}
	return input, sum, nil
}

// isUnsealed reports whether p only says that the document's own digest member holds another string.
func (k Kind) isUnsealed(p validate.Problem) bool {
	return p.Path == k.digest.Own && (p.Rule == validate.RuleFormat || p.Rule == validate.RuleDigest)
}
