package vector

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNormalSpecKeepsOnlyWhatMatters(t *testing.T) {
	normal := func(text string) any {
		var spec any
		require.NoError(t, json.Unmarshal([]byte(text), &spec))
		return normalSpec(spec)
	}
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{}`, `{"Labels":{},"Mode":{"Global":null},"TaskTemplate":{"ForceUpdate":0,"Networks":[],"Resources":{"Limits":{}},"Runtime":"container"}}`, true},
		{`{"EndpointSpec":{"Ports":[{}]}}`, `{"EndpointSpec":{"Mode":"vip","Ports":[{"Protocol":"tcp","PublishMode":"ingress"}]}}`, true},
		{`{"TaskTemplate":{"ContainerSpec":{"Mounts":[{}]}}}`, `{"TaskTemplate":{"ContainerSpec":{"Mounts":[{"Type":"bind","ReadOnly":false}]}}}`, true},
		{`{"EndpointSpec":{"Ports":[{}]}}`, `{"EndpointSpec":{"Ports":[{"Protocol":"udp"}]}}`, false},
		{`{}`, `{"Mode":{"GlobalJob":{}}}`, false},
		{`{"Mode":{"Replicated":{}}}`, `{"Mode":{"Replicated":{"Replicas":0}}}`, false},
		{`{}`, `{"Labels":{"empty":""}}`, false},
		{`{}`, `{"TaskTemplate":{"ContainerSpec":{"Args":[""]}}}`, false},
		{`{}`, `{"TaskTemplate":{"Networks":[{"Aliases":[""]}]}}`, false},
		{`{}`, `{"Name":"container"}`, false},
	} {
		assert.Equal(t, c.same, reflect.DeepEqual(normal(c.a), normal(c.b)), c.b)
	}
}
