package bench

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"

	"github.com/bytedance/sonic"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-playground/validator/v10"
	goccy "github.com/goccy/go-json"
	"github.com/gowebpki/jcs"
)

// The peers get their best: fields in sorted order, so that canonicalizing moves nothing, and byte loops
// for the custom tags. They also do less, since they let repeated, unknown and null members through.

type peerRequest struct {
	NodeID      string          `json:"nodeId" validate:"id"`
	NodeToken   string          `json:"nodeToken" validate:"token"`
	Observation peerObservation `json:"observation"`
}

type peerObservation struct {
	ControlAvailable    *bool         `json:"controlAvailable,omitempty"`
	LocalSwarmNodeID    string        `json:"localSwarmNodeId,omitempty" validate:"omitempty,id"`
	ManagerSnapshot     *peerSnapshot `json:"managerSnapshot,omitempty"`
	ObservationSequence int64         `json:"observationSequence" validate:"min=1,max=9007199254740991"`
	ObservedAt          int64         `json:"observedAt" validate:"min=0,max=9007199254740991"`
	Reason              string        `json:"reason,omitempty" validate:"omitempty,oneof=docker-unavailable query-failed not-initialized"`
	ReporterSessionID   string        `json:"reporterSessionId" validate:"id"`
	SchemaVersion       int           `json:"schemaVersion" validate:"eq=2"`
	State               string        `json:"state" validate:"oneof=unknown not-member member"`
	SwarmClusterID      string        `json:"swarmClusterId,omitempty" validate:"omitempty,id"`
}

type peerSnapshot struct {
	ManagerCount    int        `json:"managerCount" validate:"min=0"`
	NodeCount       int        `json:"nodeCount" validate:"min=0"`
	Nodes           []peerNode `json:"nodes" validate:"min=1,max=20000,dive"`
	SnapshotDigest  string     `json:"snapshotDigest,omitempty" validate:"len=71"`
	SnapshotVersion int        `json:"snapshotVersion" validate:"eq=1"`
}

type peerNode struct {
	Availability  string      `json:"availability" validate:"oneof=active pause drain"`
	ManagerStatus *peerStatus `json:"managerStatus,omitempty"`
	NodeName      string      `json:"nodeName" validate:"name"`
	Platform      string      `json:"platform" validate:"platform"`
	Role          string      `json:"role" validate:"oneof=manager worker"`
	State         string      `json:"state" validate:"oneof=unknown down ready disconnected"`
	SwarmNodeID   string      `json:"swarmNodeId" validate:"id"`
}

type peerStatus struct {
	Leader       bool   `json:"leader"`
	Reachability string `json:"reachability" validate:"oneof=unknown unreachable reachable"`
}

var peerTags = func() *validator.Validate {
	v := validator.New()
	register := func(tag string, most int, allowed func(c byte) bool) {
		var table [256]bool
		for c := range table {
			table[c] = allowed(byte(c))
		}
		err := v.RegisterValidation(tag, func(f validator.FieldLevel) bool {
			s := f.Field().String()
			for i := range len(s) {
				if !table[s[i]] {
					return false
				}
			}
			return s != "" && len(s) <= most
		})
		if err != nil {
			panic(err)
		}
	}
	plain := func(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '.' }
	register("id", 128, func(c byte) bool { return plain(c) || 'A' <= c && c <= 'Z' || c == '_' || c == ':' || c == '-' })
	register("token", 4096, func(c byte) bool { return '!' <= c && c <= '~' })
	register("name", 255, func(c byte) bool { return c >= ' ' && c != 0x7f })
	register("platform", 98, func(c byte) bool { return plain(c) || c == '/' })
	return v
}()

type stack struct {
	name         string
	unmarshal    func([]byte, any) error
	marshal      func(any) ([]byte, error)
	canonicalize func([]byte) ([]byte, error)
}

var stacks = []stack{
	{"json-jcs", json.Unmarshal, json.Marshal, jcs.Transform},
	{"sonic", sonic.ConfigFastest.Unmarshal, sonic.ConfigFastest.Marshal, canonicalize},
	{"goccy", goccy.Unmarshal, func(v any) ([]byte, error) { return goccy.MarshalWithOption(v, goccy.DisableHTMLEscape()) }, canonicalize},
}

func canonicalize(data []byte) ([]byte, error) {
	value := jsontext.Value(data)
	err := value.Canonicalize()
	return value, err
}

func (s stack) digest(v any) (string, error) {
	data, err := s.marshal(v)
	if err == nil {
		data, err = s.canonicalize(data)
	}
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:]), err
}

// job decodes and checks a request, and returns its observation's digest.
func (s stack) job(body []byte) (string, error) {
	var request peerRequest
	if err := s.unmarshal(body, &request); err != nil {
		return "", err
	}
	if err := peerTags.Struct(&request); err != nil {
		return "", err
	}
	o := &request.Observation
	if o.ManagerSnapshot != nil {
		if err := s.checkSnapshot(o, *o.ManagerSnapshot); err != nil {
			return "", err
		}
	}
	return s.digest(&struct {
		Domain      string           `json:"domain"`
		Observation *peerObservation `json:"observation"`
	}{"serve.zone/spark-swarm-observation-v2", o})
}

func (s stack) checkSnapshot(o *peerObservation, snapshot peerSnapshot) error {
	managers, leaders, listed := 0, 0, false
	for i := range snapshot.Nodes {
		n := &snapshot.Nodes[i]
		if i > 0 && n.SwarmNodeID <= snapshot.Nodes[i-1].SwarmNodeID || (n.Role == "manager") != (n.ManagerStatus != nil) {
			return errors.New("a node is out of order, or has the wrong status")
		}
		if n.ManagerStatus != nil {
			managers++
			listed = listed || n.SwarmNodeID == o.LocalSwarmNodeID
			if n.ManagerStatus.Leader {
				leaders++
			}
		}
	}
	if !listed || leaders > 1 || managers != snapshot.ManagerCount || len(snapshot.Nodes) != snapshot.NodeCount {
		return errors.New("the snapshot contradicts itself")
	}
	claimed := snapshot.SnapshotDigest
	snapshot.SnapshotDigest = ""
	sum, err := s.digest(&struct {
		Domain         string        `json:"domain"`
		Snapshot       *peerSnapshot `json:"snapshot"`
		SwarmClusterID string        `json:"swarmClusterId"`
	}{"serve.zone/swarm-manager-snapshot-v1", &snapshot, o.SwarmClusterID})
	if err == nil && sum != claimed {
		err = errors.New("the snapshot's digest is wrong")
	}
	return err
}
