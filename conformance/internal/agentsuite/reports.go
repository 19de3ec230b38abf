package agentsuite

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
)

// reaction is what an agent must send after an outcome of an observation.
type reaction string

const (
	nextSequence    reaction = "the next sequence, with a new observation"
	sameObservation reaction = "the same observation again"
	newSession      reaction = "a new session at sequence 1, with a new observation"
	newObservation  reaction = "the same sequence, with a new observation"
	sameSequence    reaction = "the same sequence"
)

// reactionTo is the table under "Reporting an observation" in docs/protocol.md.
func reactionTo(e effect) reaction {
	switch e {
	case accepted:
		return nextSequence
	case unsure, effect(contract.RejectionCodeAcceptanceRace):
		return sameObservation
	case unsureOrRefused:
		return sameSequence
	case refused, effect(contract.RejectionCodeObservationTooOld), effect(contract.RejectionCodeObservationFromFuture),
		effect(contract.RejectionCodeObservationTimeNotAdvancing):
		return newObservation
	}
	return newSession
}

// misfit names the member of next that does not fit the reaction, or is empty.
func (r reaction) misfit(earlier []contract.ObservationV2, next contract.ObservationV2) string {
	last := earlier[len(earlier)-1]
	sequence := last.ObservationSequence
	switch r {
	case nextSequence:
		sequence++
	case newSession:
		sequence = 1
	case sameObservation:
		was, is := members(last), members(next)
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(was)), slices.Sorted(maps.Keys(is))) {
			if !reflect.DeepEqual(was[name], is[name]) {
				return name + " differs"
			}
		}
		return ""
	}
	switch {
	case r == newSession && slices.ContainsFunc(earlier, func(o contract.ObservationV2) bool { return o.ReporterSessionID == next.ReporterSessionID }):
		return "reporterSessionId was used before"
	case r != newSession && next.ReporterSessionID != last.ReporterSessionID:
		return "reporterSessionId differs"
	case next.ObservationSequence != sequence:
		return fmt.Sprintf("observationSequence is %d, not %d", next.ObservationSequence, sequence)
	case r != sameSequence && next.ObservedAt <= last.ObservedAt:
		return "observedAt is no later than the last"
	}
	return ""
}

// reportChecks covers what is particular to observations and their receipts.
func reportChecks() []check {
	var checks []check
	add := func(name, why string, run func(*harness)) {
		checks = append(checks, check{"reports/" + name, why, endpoint.ObservationV2, run})
	}
	after := func(name, what string, outcomes ...outcome) {
		checks = append(checks, reportLane.survive(name, what, outcomes...))
	}
	const generation = "targetGenerationAtAcceptance"
	lowest, highest := receiptWith(200, "", generation, 0), receiptWith(200, "", generation, int64(contract.MaxInteger))
	lowest.effect, highest.effect = accepted, accepted
	after("accepted", "an accepted receipt", lowest, highest)

	rejections := map[reaction][]outcome{}
	for _, code := range contract.RejectionCode("").Values() {
		want := reactionTo(effect(code))
		rejections[want] = append(rejections[want], receiptWith(http.StatusOK, code, "", nil))
	}
	after("new-session", "a rejection of the session or the sequence", rejections[newSession]...)
	after("untimely", "a rejection of the time", rejections[newObservation]...)
	after("acceptance-race", "acceptance-race", rejections[sameObservation]...)

	const gap = contract.RejectionCodeSequenceGap
	after("unbound-receipt", "a receipt for another request",
		receiptWith(200, "", "observationDigest", "sha256:"+strings.Repeat("0", 64)), receiptWith(200, "", "nodeId", "another-node"),
		receiptWith(200, "", "observationSequence", 1), receiptWith(200, "", "observationSequence", 99),
		receiptWith(200, "", "reporterSessionId", "another-session"),
		receiptWith(200, gap, "reporterSessionId", "another-session"), receiptWith(200, gap, "observationDigest", "sha256:"+strings.Repeat("0", 64)))
	after("invalid-receipt", "an invalid receipt",
		receiptWith(200, "", "acceptedAt", -1), receiptWith(200, "", "addedLater", 1), receiptWith(200, "", generation, nil), receiptWith(200, "", generation, true),
		receiptWith(200, "", "schemaVersion", 3), receiptWith(200, gap, "code", "added-later"), receiptWith(200, gap, "retryable", true))
	after("receipt-under-error", "a receipt under an error status",
		receiptWith(500, "", "", nil), receiptWith(403, "", "", nil), receiptWith(409, gap, "", nil), receiptWith(400, "", "acceptedAt", -1))

	add("spelling", "a receipt is valid however its JSON is written", func(s *harness) {
		s.respell = oddSpelling
		s.accept(reportLane.begin(s))
		reportLane.begin(s)
	})
	add("odd-token", "a token may hold characters that JSON escapes", func(s *harness) {
		s.settings.Token = contract.NewSecret(string(s.token) + `"\<&%'`)
		s.firstReport()
	})
	add("one-in-flight", "an observation that hangs holds up the next one, and no sample", func(s *harness) {
		s.clock()
		s.firstReport()
		s.wantQuiet(5, "the agent sent an observation while another was waiting for its receipt")
	})
	add("random-session", "each run of an agent has a session id of its own", func(s *harness) {
		s.firstReport()
		s.stop()
		if s.firstReport(); s.reports[0].ReporterSessionID == s.reports[1].ReporterSessionID {
			s.failf("the agent was started again, and has the same reporterSessionId")
		}
	})
	add("credentials-first", "an agent should write nodeId and nodeToken first", func(s *harness) {
		if body := s.firstReport().body; bytes.Index(body, []byte(`"observation"`)) < max(bytes.Index(body, []byte(`"nodeId"`)), bytes.Index(body, []byte(`"nodeToken"`))) {
			transcript.Stop(runner.Unsupported("the agent writes its observation before nodeId or nodeToken"))
		}
	})
	return checks
}

// receiptWith is a receipt that has the code, or accepts for no code. If a member is named, that has the
// value, or is left out for nil, and the receipt counts as invalid.
func receiptWith(status int, code contract.RejectionCode, member string, value any) outcome {
	o := outcome{"an accepted receipt", accepted, answer{status: status}, func(c *call) []byte {
		receipt := c.receipt(code)
		if receipt[member] = value; value == nil {
			delete(receipt, member)
		}
		return encode(receipt)
	}}
	if code != "" {
		o.name, o.effect = string(code), effect(code)
	}
	if value != nil {
		o.name, o.effect = fmt.Sprintf("%s with %s %s", o.name, member, encode(value)), unsure
	} else if member != "" {
		o.name, o.effect = o.name+" without "+member, unsure
	}
	o.name += fmt.Sprint(" under status ", status)
	return o
}

// oddSpelling gives a document a byte order mark, an escape in a name, fractions, and so much white space that
// it is sent in chunks.
func oddSpelling(data []byte) []byte {
	data = regexp.MustCompile(`(":\d+)([,}])`).ReplaceAll(data, []byte("$1.0$2"))
	return []byte("\uFEFF" + strings.Repeat(" ", 100<<10) + strings.NewReplacer(`"accepted"`, `"\u0061ccepted"`, `,"`, ",\r\n\t\"").Replace(string(data)) + "\n")
}

func members(value any) (all object) {
	_ = json.Unmarshal(encode(value), &all) // value is a struct
	return all
}

// receipt returns the receipt that rejects the call's observation with code, or accepts it for no code.
func (c *call) receipt(code contract.RejectionCode) object {
	request, now := c.request.(contract.ObservationV2Request), contract.MillisOf(c.arrived)
	sum, _ := digest.ObservationV2(request.Observation) // a valid one has a digest
	if code == "" {
		return members(contract.NewAcceptedReceipt(request, sum, now, int64(now)))
	}
	return members(contract.NewRejectedReceipt(request, sum, now, code))
}

func (s *harness) firstReport() *call {
	c := s.next("an observation")
	o := c.request.(contract.ObservationV2Request).Observation
	if s.reports = append(s.reports, o); o.ObservationSequence != 1 {
		s.failf("the first observationSequence must be 1, not %d", o.ObservationSequence)
	}
	return c
}

// wantReport returns the next observation, which must be the given reaction to the last.
func (s *harness) wantReport(want reaction) *call {
	for deadline := s.deadline(); ; {
		c := s.await(deadline, string(want), nil)
		o := c.request.(contract.ObservationV2Request).Observation
		switch misfit := want.misfit(s.reports, o); {
		case misfit == "":
			s.reports = append(s.reports, o)
			return c
		case s.impatient() && sameObservation.misfit(s.reports, o) == "":
			s.accept(c)
		default:
			s.failf("want %s, but %s", want, misfit)
		}
	}
}
