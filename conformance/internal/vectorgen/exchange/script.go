// Package exchange generates the vectors of the adapter op exchange.
//
// It has no logic of the protocol in it. Each step states its own result, as read from docs/protocol.md,
// and only the digests are computed. To rewrite the files:
//
//	go test ./conformance/internal/vectorgen/exchange -run TestFiles -update
package exchange

import (
	"encoding/json"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/contract"
)

// Suites returns the vectors, by the name of their file.
func Suites() map[string][]vector.Vector {
	return map[string][]vector.Vector{
		"exchange-acceptance":  acceptance(),
		"exchange-sessions":    sessions(),
		"exchange-v1":          version1(),
		"exchange-derivation":  derivation(),
		"exchange-freshness":   freshness(),
		"exchange-generations": generations(),
		"exchange-silences":    silences(),
		"exchange-elections":   elections(),
		"exchange-clock":       clockGenerations(),
		"exchange-steps":       invalidSteps(),
	}
}

const clusterID = "cluster-1"

// instant is a time in milliseconds after the epoch, which is too large for 32 bits.
type instant int64

const (
	epoch = 1_800_000_000_000
	zero  = instant(-epoch)
	day   = 86_400_000
)

func (t instant) millis() contract.Millis { return contract.Millis(epoch + t) }

// script is the steps of one vector and their results.
type script struct {
	freshFor                int64
	grace, clockGenerations bool
	steps, results          []any
}

func write(name, why string, body func(s *script)) vector.Vector {
	s := &script{freshFor: 300_000}
	body(s)
	return vector.New(name, why, struct {
		Op        string `json:"op"`
		ClusterID string `json:"cloudlyClusterId"`
		FreshFor  int64  `json:"freshFor"`
		Grace     bool   `json:"grace,omitempty"`
		Clock     bool   `json:"clockGenerations,omitempty"`
		Steps     []any  `json:"steps"`
	}{"exchange", clusterID, s.freshFor, s.grace, s.clockGenerations, s.steps}, map[string]any{"results": s.results})
}

type step struct {
	Now         contract.Millis `json:"now"`
	NodeID      string          `json:"nodeId,omitempty"`
	Observation any             `json:"observation,omitempty"`
	Read        bool            `json:"read,omitempty"`
	Forget      string          `json:"forget,omitempty"`
}

// observation is of either version.
type observation contract.ObservationV2

func (o observation) at(session string, sequence int64, observedAt instant) observation {
	return observation(contract.ObservationV2(o).Stamped(session, sequence, observedAt.millis()))
}

// v1 returns the V1 form, in which every member names its swarm.
func (o observation) v1(swarmID string) observation {
	o.SchemaVersion, o.SwarmClusterID = 1, swarmID
	return o
}

// sending is a step that awaits its receipt.
type sending struct {
	script  *script
	now     instant
	request contract.ObservationV2Request
}

func (s *script) send(now instant, nodeID string, o observation) sending {
	var document any = contract.ObservationV2(o)
	if o.SchemaVersion == 1 {
		document = contract.ObservationV1(o)
	}
	s.steps = append(s.steps, step{Now: now.millis(), NodeID: nodeID, Observation: document})
	return sending{s, now, contract.ObservationV2Request{NodeID: nodeID, Observation: contract.ObservationV2(o)}}
}

// report sends an observation of session "a" that is made at the same instant.
func (s *script) report(now instant, nodeID string, sequence int64, o observation) sending {
	return s.send(now, nodeID, o.at("a", sequence, now))
}

func (s *script) expect(result any) { s.results = append(s.results, result) }

func (s sending) accepted(generation int64) { s.acceptedAt(s.now, generation) }

func (s sending) acceptedAt(at instant, generation int64) {
	if o := s.request.Observation; o.SchemaVersion == 1 {
		s.script.expect(contract.ObservationV1Response{Accepted: true, AcceptedSequence: &o.ObservationSequence, TargetGeneration: &generation})
	} else {
		s.script.expect(contract.NewAcceptedReceipt(s.request, observationDigest(o), at.millis(), generation))
	}
}

func (s sending) rejected(code contract.RejectionCode) {
	if o := s.request.Observation; o.SchemaVersion == 1 {
		s.script.expect(contract.ObservationV1Response{Message: string(code)})
	} else {
		s.script.expect(contract.NewRejectedReceipt(s.request, observationDigest(o), s.now.millis(), code))
	}
}

func (s sending) invalid(fault string) { s.script.expect(map[string]string{"error": fault}) }

// invalid adds a step, given as JSON, that must be refused.
func (s *script) invalid(text, fault string) {
	s.steps = append(s.steps, json.RawMessage(text))
	s.expect(map[string]string{"error": fault})
}

// reading is a step that awaits its target set.
type reading struct{ script *script }

func (s *script) read(now instant) reading {
	s.steps = append(s.steps, step{Now: now.millis(), Read: true})
	return reading{s}
}

func (s *script) forget(now instant, nodeID string) reading {
	s.steps = append(s.steps, step{Now: now.millis(), Forget: nodeID})
	return reading{s}
}

func (r reading) unavailable(generation int64, changedAt instant, reason contract.UnavailableReason) {
	r.script.expect(contract.NewUnavailableTargetSet(clusterID, generation, changedAt.millis(), reason))
}

func (r reading) ready(generation int64, acceptedAt, freshUntil instant, targets ...contract.Target) {
	set := contract.NewReadyTargetSet(clusterID, swarm, generation, acceptedAt.millis(), freshUntil.millis(), targets)
	set.TargetSetDigest = targetSetDigest(targets)
	r.script.expect(set)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
