package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mockEngine starts an engine that answers each request with the body whose key ends the request's path. It
// returns the value for --docker.
func mockEngine(t *testing.T, bodies map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Api-Version", "1.51")
		w.Header().Set("Content-Type", "application/json")
		for suffix, body := range bodies {
			if strings.HasSuffix(r.URL.Path, suffix) {
				_, _ = io.WriteString(w, body)
				return
			}
		}
		assert.Equal(t, "/_ping", r.URL.Path)
	}))
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_CERT_PATH", "")
	return "tcp://" + server.Listener.Addr().String()
}

func TestObserveIgnoresAnAddressPoolThatIsNoCIDR(t *testing.T) {
	const (
		info = `{"Swarm":{"NodeID":"n1","LocalNodeState":"active","ControlAvailable":true,"Cluster":{"ID":"c1"}},
			"DefaultAddressPools":[{"Base":"invalid Prefix","Size":0}]}`
		nodes = `[{"ID":"n1","Spec":{"Role":"manager","Availability":"active"},"Status":{"State":"ready"},
			"Description":{"Hostname":"n1","Platform":{"Architecture":"x86_64","OS":"linux"}},
			"ManagerStatus":{"Reachability":"reachable","Leader":true}}]`
	)
	host := mockEngine(t, map[string]string{"/info": info, "/nodes": nodes})
	live := observed(t, tool(t, "", "observe", "--observed-at", "1", "--docker", host))
	require.NotNil(t, live.ManagerSnapshot)
	assert.Equal(t, observed(t, tool(t, nodes, "observe", "--observed-at", "1", "--info", save(t, "info", info), "--nodes", "-")), live)
}

func TestCompileIgnoresAnotherNetworksGateway(t *testing.T) {
	host := mockEngine(t, map[string]string{
		"/json": `{"RepoTags":["app:1"]}`,
		"/networks": `[{"Name":"front","Id":"N1","Scope":"swarm","IPAM":{"Config":[{"Subnet":"10.0.1.0/24","Gateway":"10.0.1.1"}]}},
			{"Name":"other","Id":"N2","Scope":"swarm","IPAM":{"Config":[{"Subnet":"2001:db8:1::/64","Gateway":"2001:db8:1::1/64"}]}}]`,
	})
	r := tool(t, `{"name":"web","image":"app:1","labels":{},"networks":["front"],"networkAlias":"","secrets":[],"ports":[]}`,
		"compile", "--docker", host)
	require.Equal(t, exitOK, r.status, r.stderr)
	assert.Contains(t, r.stdout, `"Target": "N1"`)
}
