package swarmspec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/contract"
)

// ObserveJSON is [Observe] for the whole bodies of GET /info and GET /nodes. If there is no listing, nodes may
// be empty or hold the engine's error response.
//
// It reads only the members that an observation needs, and treats a member of the wrong type as absent. So it
// can build a snapshot from a listing that moby's types refuse because of one node. It returns an error only if
// a body is not JSON, or info is not an object.
func ObserveJSON(info, nodes []byte) (contract.ObservationV2, error) {
	var wrongType *json.UnmarshalTypeError
	var body object
	if err := json.Unmarshal(info, &body); err != nil && !errors.As(err, &wrongType) {
		return contract.ObservationV2{}, fmt.Errorf("the engine's info is not JSON: %w", err)
	}
	if body == nil {
		return contract.ObservationV2{}, errors.New("the engine's info is not a JSON object")
	}
	if len(nodes) > 0 && !json.Valid(nodes) {
		return contract.ObservationV2{}, errors.New("the node listing is not JSON")
	}
	return Observe(infoOf(body.object("Swarm")), nodesOf(nodes)), nil
}

// nodesOf returns nil as soon as it is clear that the listing cannot give a snapshot.
func nodesOf(listing []byte) []swarm.Node {
	elements := json.NewDecoder(bytes.NewReader(listing))
	if first, _ := elements.Token(); first != json.Delim('[') {
		return nil
	}
	var nodes []swarm.Node
	for elements.More() {
		var node object
		if elements.Decode(&node) != nil || len(nodes) == contract.MaxArrayLength {
			return nil
		}
		nodes = append(nodes, nodeOf(node))
	}
	return nodes
}

func infoOf(o object) swarm.Info {
	return swarm.Info{
		NodeID:           o.text("NodeID"),
		LocalNodeState:   swarm.LocalNodeState(o.text("LocalNodeState")),
		ControlAvailable: o.isTrue("ControlAvailable"),
		Cluster:          &swarm.ClusterInfo{ID: o.object("Cluster").text("ID")},
	}
}

func nodeOf(o object) swarm.Node {
	description := o.object("Description")
	platform := description.object("Platform")
	node := swarm.Node{
		ID:   o.text("ID"),
		Spec: swarm.NodeSpec{Availability: swarm.NodeAvailability(o.object("Spec").text("Availability"))},
		Description: swarm.NodeDescription{
			Hostname: description.text("Hostname"),
			Platform: swarm.Platform{OS: platform.text("OS"), Architecture: platform.text("Architecture")},
		},
		Status: swarm.NodeStatus{State: swarm.NodeState(o.object("Status").text("State"))},
	}
	if status := o.object("ManagerStatus"); status != nil {
		node.ManagerStatus = &swarm.ManagerStatus{
			Leader:       status.isTrue("Leader"),
			Reachability: swarm.Reachability(status.text("Reachability")),
		}
	}
	return node
}

// object is a JSON object whose members read as zero when they are absent or of another type.
type object map[string]json.RawMessage

func (o object) object(name string) object {
	var inner object
	if json.Unmarshal(o[name], &inner) != nil {
		return nil
	}
	return inner
}

// text also gives "" for a string that is not Unicode, which encoding/json would repair.
func (o object) text(name string) string {
	text, err := jsontext.AppendUnquote(nil, o[name])
	if err != nil {
		return ""
	}
	return string(text)
}

func (o object) isTrue(name string) bool { return string(o[name]) == "true" }
