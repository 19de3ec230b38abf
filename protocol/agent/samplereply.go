package agent

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
	"github.com/swarmpact/swarmpact/validate"
)

// SampleReply is a [contract.MetricsSampleResponse] whose actions were each validated separately, so that a
// bad one, or one that only a newer controller knows, does not hide the others.
type SampleReply struct {
	// Accepted is true when the controller accepted the sample.
	Accepted bool

	// Message says why the sample was not accepted.
	Message string

	// PendingActions lists the valid actions, oldest first. All belong to this node and have the status
	// pending. An action that the controller lists with another status may have run already, and is left out.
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

var byteOrderMark = []byte("\uFEFF")

// lenient returns a decoder that only finds where values begin and end. The validator checks the rest.
func lenient(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// splitActions returns body with its pendingActions emptied, and the entries that were there. A body that
// it cannot split comes back whole, for the validator to say why.
func splitActions(body []byte) (envelope []byte, entries [][]byte) {
	text := bytes.TrimPrefix(body, byteOrderMark)
	d := lenient(text)
	if !seekMember(d, "pendingActions") || d.PeekKind() != '[' {
		return body, nil
	}
	if _, err := d.ReadToken(); err != nil {
		return body, nil
	}
	start := d.InputOffset()
	for d.PeekKind() != ']' {
		entry, err := d.ReadValue()
		if err != nil || len(entries) == contract.MaxArrayLength {
			return body, nil
		}
		entries = append(entries, entry.Clone())
	}
	trimmed := int64(len(body) - len(text))
	return slices.Concat(body[:trimmed+start], text[d.InputOffset():]), entries
}

// seekMember reads an object up to the value of its first member of that name.
func seekMember(d *jsontext.Decoder, name string) bool {
	if token, err := d.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() != '"' {
			return false
		}
		if token.String() == name {
			return true
		}
		if d.SkipValue() != nil {
			return false
		}
	}
}

// idOf returns the id of an invalid action, if that much of it is valid.
func idOf(entry []byte) string {
	d := lenient(entry)
	if !seekMember(d, "id") {
		return ""
	}
	var id string
	if value, err := d.ReadValue(); err != nil || json.Unmarshal(value, &id) != nil || !rule.ID(id) {
		return ""
	}
	return id
}
