package controller

import "github.com/swarmpact/swarmpact/internal/rule"

// Identity names one node of one cluster, by the controller's own ids. Each is 1 to 128 of
// A-Z a-z 0-9 . _ : -
type Identity struct {
	// ClusterID is the cloudlyClusterId of the node's target set.
	ClusterID string

	// NodeID is the node's cloudlyNodeId.
	NodeID string
}

func (id Identity) check() error {
	if err := checkID("cluster", id.ClusterID); err != nil {
		return err
	}
	return checkID("node", id.NodeID)
}

// checkID does not quote a bad id, which may be a token in the wrong place.
func checkID(of, id string) error {
	if !rule.ID(id) {
		return invalid("the %s id must be 1 to %d of A-Z a-z 0-9 . _ : -", of, rule.MaxID)
	}
	return nil
}
