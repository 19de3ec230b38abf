package engine_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func TestTheVersionFollowsTheEngineUnlessItIsPinned(t *testing.T) {
	var engineVersion, asked string
	daemon := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "https mine agent/1", fmt.Sprint(r.URL.Scheme, " ", r.Header.Get("X-Own"), " ", r.UserAgent()), "the caller's settings")
		w.Header().Set("Api-Version", engineVersion)
		asked = r.URL.Path
		fmt.Fprint(w, `{"ContainersRunning":3,"Swarm":{"NodeID":"n1"}}`)
	})
	t.Setenv(client.EnvOverrideAPIVersion, "1.42")
	for _, c := range []struct {
		option client.Opt
		want   [4]string
	}{
		{nil, [4]string{"1.41", "1.52", "1.45", client.MaxAPIVersion}},
		{client.WithAPIVersion("1.41"), [4]string{"1.41", "1.41", "1.41", "1.41"}},
		{client.WithAPIVersionFromEnv(), [4]string{"1.42", "1.42", "1.42", "1.42"}},
	} {
		docker := clientOf(t, daemon, c.option,
			client.WithScheme("https"), client.WithUserAgent("agent/1"), client.WithHTTPHeaders(map[string]string{"X-Own": "mine"}))
		e := newEngine(t, docker, engine.Config{})
		for i, version := range []string{"1.41", "1.52", "1.45", "1.999"} {
			engineVersion = version
			id, containers, err := e.NodeStatus(t.Context())
			require.NoError(t, err)
			assert.Equal(t, "/v"+c.want[i]+"/info n1 3", fmt.Sprint(asked, " ", id, " ", containers))
		}
	}
}

func TestOddMembersThatNobodyReadsFailNoCall(t *testing.T) {
	const (
		info = `{"Swarm":{"NodeID":"n","LocalNodeState":"active","ControlAvailable":true,"Cluster":{"ID":"s"}},
			"DefaultAddressPools":[{"Base":"invalid Prefix","Size":0}]}`
		nodes = `[{"ID":"n","Spec":{"Role":"manager","Availability":"active"},"Status":{"State":"ready"},
			"Description":{"Hostname":"n1","Platform":{"Architecture":"x86_64","OS":"linux"},"TLSInfo":{"CertIssuerSubject":"***"}},
			"ManagerStatus":{"Reachability":"reachable","Leader":true}}]`
		networks = `[{"Name":"front","Id":"N1","IPAM":{"Config":[{"Subnet":"10.0.1.0/24","Gateway":"10.0.1.1"}]}},
			{"Name":"other","Id":"N2","IPAM":{"Config":[{"Subnet":"2001:db8:1::/64","Gateway":"2001:db8:1::1/64"}]}}]`
		container = `{"ContainerSpec":{"DNSConfig":{"Nameservers":["dns.example"]}}}`
	)
	e := replay(t, "1.41", engine.Config{}, routes{
		"GET /info": ok(info), "GET /nodes": ok(nodes), "GET /networks": ok(networks), "POST /nodes/n/update": ok(""),
		"GET /images/docker.io/library/app:1/json": ok(`{"RepoTags":["app:1"],"Metadata":{"LastTagTime":"never"}}`),
		"GET /services/web":                        ok(`{"ID":"web","Spec":{"Mode":{"Replicated":{"Replicas":0}},"TaskTemplate":` + container + `}}`),
		"GET /tasks":                               ok(`[{"ServiceID":"web","Status":{"State":"shutdown"},"Spec":` + container + `}]`),
		"DELETE /services/web":                     ok(""),
	})
	want, err := swarmspec.ObserveJSON([]byte(info), []byte(nodes))
	require.NoError(t, err)
	require.NotNil(t, want.ManagerSnapshot)
	got, err := e.Observe(t.Context())
	require.NoError(t, err)
	assert.Equal(t, want, got)

	resolved, err := e.Resolve(t.Context(), swarmspec.Descriptor{Image: "app:1", Networks: []string{"front"}}, nil)
	require.NoError(t, err)
	assert.Equal(t, swarmspec.Resolved{Image: swarmspec.ResolvedImage{RepoTags: []string{"app:1"}}, Networks: map[string]string{"front": "N1"}}, resolved)
	assert.NoError(t, second(e.LabelTargets(t.Context(), readySet(t, time.Now()))))
	assert.NoError(t, e.CheckStopped(t.Context(), "web"))
	assert.ErrorIs(t, second(e.Scale(t.Context(), "web", 1, engine.ScaleOptions{})), engine.ErrPrecondition, "an update needs every member")
	assert.NoError(t, e.Remove(t.Context(), "web"))
}

// Swarm replaces every task whose template differs from the service's.
func TestAnUpdateSendsTheRestOfTheSpecAsItCame(t *testing.T) {
	for _, image := range []string{"docker.io/library/postgres:16", "redis"} {
		spec := func(replicas int) string {
			return fmt.Sprintf(`{"Future":1,"Mode":{"Replicated":{"Replicas":%d}},"Networks":[{"Target":"old"}],"TaskTemplate":`+
				`{"ContainerSpec":{"Image":%q},"ForceUpdate":9007199254740993}}`, replicas, image)
		}
		stored := spec(2)
		_, err := replay(t, "1.41", engine.Config{}, routes{
			"GET /services/web": func(w http.ResponseWriter, r *http.Request) {
				ok(`{"ID":"web","Version":{"Index":7},"Spec":`+stored+`}`)(w, r)
			},
			"GET /tasks": ok("[]"),
			"POST /services/web/update": func(_ http.ResponseWriter, r *http.Request) {
				assert.Equal(t, "version=7 application/json", r.URL.RawQuery+" "+r.Header.Get("Content-Type"))
				body, _ := io.ReadAll(r.Body)
				stored = string(body)
			},
		}).Scale(t.Context(), "web", 3, engine.ScaleOptions{})
		require.NoError(t, err)
		assert.Equal(t, spec(3), stored)
	}
}

func TestTheCallersTLSAndHooksApply(t *testing.T) {
	server := httptest.NewTLSServer(routes{
		"GET /info":         ok(`{"Swarm":{"NodeID":"n1"}}`),
		"GET /services/web": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	}.mux(t, "1.45", "1.45"))
	defer server.Close()
	var seen []string
	e := newEngine(t, []client.Opt{
		client.WithHTTPClient(server.Client()), client.WithHost("tcp://" + server.Listener.Addr().String()),
		client.WithHTTPRequestHook(func(r *http.Request) error {
			seen = append(seen, r.Method+" "+r.URL.RequestURI())
			return nil
		}),
	}, engine.Config{})
	id, _, err := e.NodeStatus(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "n1", id)
	assert.Equal(t, []string{"HEAD /_ping", "GET /v1.45/info"}, seen)

	_, err = e.Inspect(t.Context(), "web")
	assert.True(t, client.IsErrConnectionFailed(err), err)
	assert.NotContains(t, err.Error(), "images", "the error names no request that was not made")
}

func TestMembersThatTheDaemonWouldClearAreRefused(t *testing.T) {
	container := func(member string) string { return `{"ContainerSpec":{"Image":"app:1",` + member + `}}` }
	for _, c := range []struct{ name, tooOld, newEnough, template string }{
		{"NoNewPrivileges", "1.43", "1.44", container(`"Privileges":{"NoNewPrivileges":true}`)},
		{"Seccomp", "1.43", "1.44", container(`"Privileges":{"Seccomp":{"Mode":"default"}}`)},
		{"AppArmor", "1.43", "1.44", container(`"Privileges":{"AppArmor":{"Mode":"default"}}`)},
		{"StartInterval", "1.43", "1.44", container(`"Healthcheck":{"StartInterval":1000000}`)},
		{"OomScoreAdj", "1.45", "1.46", container(`"OomScoreAdj":-1`)},
		{"TmpfsOptions", "1.45", "1.46", container(`"Mounts":[{},{"TmpfsOptions":{"Options":[["noexec"]]}}]`)},
		{"SwapBytes", "1.51", "1.52", `{"ContainerSpec":{"Image":"app:1"},"Resources":{"SwapBytes":0}}`},
		{"MemorySwappiness", "1.51", "1.52", `{"ContainerSpec":{"Image":"app:1"},"Resources":{"MemorySwappiness":0}}`},
	} {
		for _, version := range []string{c.tooOld, c.newEnough} {
			sent := answer(400, `{"message":"it was sent"}`)
			service := func(replicas int) http.HandlerFunc {
				return ok(fmt.Sprintf(`{"ID":"id","Spec":{"Name":"%s","Mode":{"Replicated":{"Replicas":%d}},"TaskTemplate":%s}}`,
					[]string{"stopped", "running"}[replicas], replicas, c.template))
			}
			e := newEngine(t, clientOf(t, routes{
				"GET /services/running": service(1), "GET /services/{other}": service(0), "GET /tasks": ok("[]"), "POST /services/": sent,
			}.mux(t, "1.52", version), client.WithAPIVersion(version)), engine.Config{})
			image := engine.Image{Evidence: swarmspec.ResolvedImage{RepoTags: []string{"app:1"}}}
			for _, err := range []error{
				second(e.Stop(t.Context(), "running", swarmspec.StopOptions{})),
				second(e.Scale(t.Context(), "stopped", 1, engine.ScaleOptions{})),
				second(e.Pin(t.Context(), "stopped", swarmspec.PinOptions{ExpectedImageReference: "app:1", ImageReference: "app@" + sum})),
				second(e.CreateWith(t.Context(), swarmspec.Descriptor{Name: "new", Image: "app:1"}, engine.CreateOptions{Image: &image}, func(spec *swarm.ServiceSpec) {
					require.NoError(t, json.NewDecoder(strings.NewReader(c.template)).Decode(&spec.TaskTemplate))
				})),
			} {
				if version == c.newEnough {
					assert.ErrorContains(t, err, "it was sent", c.name)
					continue
				}
				assert.ErrorIs(t, err, engine.ErrPrecondition, c.name)
				assert.Regexp(t, c.name+".*API "+c.newEnough, err)
			}
		}
	}
}
