package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/validate"
)

// entry is a pending action's JSON. More members may follow the name.
func entry(id, name string, more ...string) string {
	return fmt.Sprintf(`{"id":%q,"nodeId":%q,"actionName":%q,"status":"pending","requestedAt":1%s}`, id, nodeID, name, strings.Join(more, ""))
}

func listing(entries ...string) string {
	return `{"accepted":true,"pendingActions":[` + strings.Join(entries, ",") + `]}`
}

func TestEachActionIsValidatedSeparately(t *testing.T) {
	for name, tt := range map[string]struct{ entry, id, path string }{
		"unknown name":     {entry("x", "defragment"), "x", "$.actionName"},
		"drain":            {entry("x", "systemUpgrade", `,"payload":{"drainFirst":true}`), "x", "$.payload.drainFirst"},
		"null member":      {entry("x", "reboot", `,"payload":null`), "x", "$.payload"},
		"duplicate member": {entry("x", "reboot", `,"actionName":"reboot"`), "x", "$.actionName"},
		"bad UTF-8":        {entry("x", "reboot", `,"requestedBy":"`+"\xff"+`"`), "x", "$"},
		"too deep":         {entry("x", "reboot", `,"more":`, strings.Repeat("[", 70), strings.Repeat("]", 70)), "x", "$"},
		"another node":     {strings.Replace(entry("x", "reboot"), nodeID, "node-2", 1), "x", "$.nodeId"},
		"id last":          {`{"payload":{"id":"inner"},"nodeId":"node-1","status":"pending","requestedAt":1,"id":"x"}`, "x", "$.actionName"},
		"bad id":           {entry("a b", "reboot"), "", "$.id"},
		"not an object":    {"null", "", "$"},
	} {
		t.Run(name, func(t *testing.T) {
			body := listing(entry("first", "reboot"), tt.entry, entry("last", "systemUpgrade", `,"fromANewerPeer":1`))
			reply, err := newClient(t, always(200, body)).SendSample(t.Context(), contract.NodeMetricsSample{})
			require.NoError(t, err)
			assert.True(t, reply.Accepted)
			require.Len(t, reply.PendingActions, 2)
			assert.Equal(t, "first", reply.PendingActions[0].ID)
			assert.Equal(t, "last", reply.PendingActions[1].ID)
			require.Len(t, reply.InvalidActions, 1)
			assert.Equal(t, tt.id, reply.InvalidActions[0].ID)
			var problems validate.Problems
			require.ErrorAs(t, reply.InvalidActions[0].Err, &problems)
			assert.Equal(t, tt.path, problems[0].Path)
		})
	}
}

func TestEnvelopeOfActionsIsStrict(t *testing.T) {
	one := entry("a", "reboot")
	for body, want := range map[string]int{ // the number of actions, or -1 for an invalid reply
		"\uFEFF" + listing(one): 1,
		` { "pending\u0041ctions" : [ ` + one + " ,\n" + one + ` ] , "accepted" : false } `: 2,
		`{"accepted":true,"other":{"pendingActions":[` + one + `]}}`:                        0,
		`{"accepted":true,"PendingActions":[` + one + `]}`:                                  0,
		listing(strings.Replace(one, "pending", "running", 1)):                              0,
		listing():                                   0,
		"\uFEFF\uFEFF" + listing(one):               -1,
		listing(one, ""):                            -1,
		listing(one) + "x":                          -1,
		`{"pendingActions":[` + one + `]}`:          -1,
		`{"accepted":true,"pendingActions":null}`:   -1,
		`{"accepted":true,"pendingActions":[` + one: -1,
		`{"accepted":true,"pendingActions":[` + one + `],"pendingActions":[]}`: -1,
		listing(strings.Repeat("0,", contract.MaxArrayLength) + "0"):           -1,
	} {
		reply, err := newClient(t, always(200, body)).SendSample(t.Context(), contract.NodeMetricsSample{})
		if want < 0 {
			assert.ErrorIs(t, err, agent.ErrInvalidReply, "%.200s", body)
			continue
		}
		require.NoError(t, err, body)
		assert.Len(t, reply.PendingActions, want, body)
		assert.Empty(t, reply.InvalidActions, body)
	}
}

// Splitting must change no verdict but that on a bad action.
func FuzzSampleReply(f *testing.F) {
	f.Add(listing(entry("a", "reboot"), entry("b", "nothing"), "[1]"))
	f.Add(`{"message":"m","pendingActions":[` + entry("a", "reboot") + `],"accepted":false}`)
	f.Fuzz(func(t *testing.T, body string) {
		reply, err := newClient(t, always(200, body)).SendSample(t.Context(), contract.NodeMetricsSample{})
		whole, wholeErr := validate.Parse[contract.MetricsSampleResponse]([]byte(body))
		if wholeErr == nil {
			require.NoError(t, err)
			assert.Equal(t, whole.Accepted, reply.Accepted)
			assert.Subset(t, whole.PendingActions, reply.PendingActions)
		} else if err == nil && !strings.Contains(wholeErr.Error(), "nest") {
			assert.NotEmpty(t, reply.InvalidActions)
		}
	})
}
