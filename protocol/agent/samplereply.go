package agent

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
	"github.com/swarmpact/swarmpact/validate"
)

// SampleReply is a [contract.MetricsSampleResponse] whose actions were validated separately, so that a bad one
// hides no other.
type SampleReply struct {
	// Accepted is true when the controller accepted the sample.
	Accepted bool

	// Message says why the sample was not accepted.
	Message string

	// PendingActions lists this node's valid actions with the status pending, oldest first.
	PendingActions []contract.NodeAction

	// InvalidActions lists the actions that break the contract or name another node.
	InvalidActions []InvalidAction
}

// InvalidAction is an entry of a sample's reply that must not be run.
type InvalidAction struct {
	// ID names the action. It is empty when the entry has no valid id.
	ID string

	// Err says what is wrong with the entry. It is usually a [validate.Problems].
	Err error
}

func (c *Client) parseSampleReply(body []byte) (SampleReply, error) {
	envelope, entries := splitActions(body)
	response, err := validate.Parse[contract.MetricsSampleResponse](envelope)
	if err != nil {
		return SampleReply{}, err
	}
	r := SampleReply{Accepted: response.Accepted, Message: c.redact().text(response.Message)}
	for _, entry := range entries {
		action, err := validate.Parse[contract.NodeAction](entry)
		if err == nil && action.NodeID != c.nodeID {
			err = validate.Problems{{Path: "$.nodeId", Rule: validate.RuleBinding, Message: "must match the request"}}
		}
		switch {
		case err != nil:
			r.InvalidActions = append(r.InvalidActions, InvalidAction{ID: idOf(entry), Err: c.redact().problems(entry, err)})
		case action.Status == contract.NodeActionStatusPending:
			r.PendingActions = append(r.PendingActions, action)
		}
	}
	return r, nil
}

// splitActions returns body with its pendingActions emptied, and the entries that were there. A body that
// it cannot split comes back whole, for the validator to say why.
func splitActions(body []byte) (envelope []byte, entries []jsontext.Value) {
	var kept [][]byte
	for m := range members(body) {
		if stringOf(m[0]) == "pendingActions" {
			if list := parts(m[1], '[', contract.MaxArrayLength); list != nil {
				entries, m[1] = list, jsontext.Value("[]")
			}
		}
		kept = append(kept, fmt.Appendf(nil, "%s:%s", m[0], m[1]))
	}
	if entries == nil {
		return body, nil
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(kept, []byte(","))), entries
}

// idOf returns the id of an invalid action, if that much of it is valid.
func idOf(entry []byte) string {
	if id := stringOf(member(entry, "id")); rule.ID(id) {
		return id
	}
	return ""
}
