package conformance_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/swarmpact/swarmpact/conformance"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

func ExampleRunController() {
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1})
	server := controllertest.NewServer(fleet, controllertest.ServerConfig{}) // put your controller here
	defer server.Close()
	node := fleet.Nodes()[0]

	result, err := conformance.RunController(context.Background(),
		conformance.Controller{URL: server.URL, NodeID: node.NodeID, Token: node.Token},
		conformance.Config{Filter: regexp.MustCompile("^v2/|^samples/"), Output: os.Stdout})
	fmt.Println(result.OK, err)
	// Output:
	// suite    passed  failed  unsupported  known
	// v2           15       0            0      0
	// samples       2       0            0      0
	// total        17       0            0      0
	// true <nil>
}

// runAgent runs this library's agent with the given settings.
func runAgent(ctx context.Context, settings conformance.AgentSettings) error {
	node, err := agent.New(agent.Config{
		Client: agent.ClientConfig{
			URL: settings.URL, NodeID: settings.NodeID, Token: settings.Token, RequestTimeout: settings.RequestTimeout,
		},
		ObservationInterval: settings.ObservationInterval,
		SampleInterval:      settings.SampleInterval,

		Observe: func(context.Context) (contract.ObservationV2, error) {
			return contract.NewObservationV2NotMember(), nil
		},
		Sample: func(context.Context) (contract.NodeMetricsSample, error) { return contract.NodeMetricsSample{}, nil },
		Heartbeat: func(context.Context) (contract.NodeMetrics, contract.NodeRuntimeInfo, error) { // optional
			return contract.NodeMetrics{}, contract.NodeRuntimeInfo{}, nil
		},
		Actions: map[contract.NodeActionName]agent.ActionFunc{
			contract.NodeActionNameServeZoneServiceUpdate: func(ctx context.Context, action contract.NodeAction) (string, error) {
				return get(ctx, settings.HandlerURL+"/"+action.ID)
			},
		},
		Logger: slog.New(slog.NewTextHandler(settings.Output, nil)),
	})
	if err != nil {
		return err
	}
	return node.Run(ctx)
}

// get returns the body at a URL, and an error unless the status is 200.
func get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return string(body), err
}

func ExampleRunAgent() {
	result, err := conformance.RunAgent(context.Background(),
		conformance.Agent{Run: runAgent}, // or Command: []string{"node", "agent.js"}
		conformance.Config{Filter: regexp.MustCompile("^actions/(run|refused)$")})
	fmt.Println(result.OK, result.Passed, err)
	// Output: true [actions/run actions/refused] <nil>
}

func ExampleRunVectors() {
	result, err := conformance.RunVectors(context.Background(), []string{"node", "adapter.js"}, conformance.Config{
		KnownFailures: []string{"fresh/at-expiry # off by one"},
		Output:        os.Stdout,
	})
	if err != nil || !result.OK {
		log.Fatal(result.Failed, err)
	}
}

func ExampleVectors() {
	// implementation stands in for the code under test. It wrongly calls every target set fresh.
	implementation := func(_ []byte) (reply []byte) { return []byte(`{"fresh": true}`) }

	vectors, err := conformance.Vectors()
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range vectors {
		if v.ID == "fresh/last-moment" || v.ID == "fresh/at-expiry" {
			fmt.Printf("%s: %q\n", v.ID, v.Judge(implementation(v.Request())))
		}
	}
	// Output:
	// fresh/last-moment: []
	// fresh/at-expiry: ["reply.fresh\n  want false\n  got  true"]
}

func ExampleFindKind() {
	kind, err := conformance.FindKind("action-result-response")
	if err != nil {
		log.Fatal(err)
	}
	_, err = kind.Parse([]byte(`{"message": "no such action"}`))
	fmt.Println(err)
	// Output: $.accepted: is required
}

func ExampleKinds() {
	for _, kind := range conformance.Kinds() {
		if kind.HasDigest() {
			fmt.Println(kind.Name())
		}
	}
	// Unordered output:
	// observation-v1
	// observation-v2
	// manager-snapshot
	// target-set
}

func ExampleServeAdapter() {
	request := `{"op":"validate","kind":"action-result-response","document":"{\"accepted\":true}"}`
	if err := conformance.ServeAdapter(strings.NewReader(request), os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output: {"problems":[]}
}

func ExampleOpenAPI() {
	var document struct {
		OpenAPI string
		Paths   map[string]any
	}
	err := json.Unmarshal(conformance.OpenAPI(), &document)
	fmt.Println(document.OpenAPI, len(document.Paths), err)
	// Output: 3.1.0 5 <nil>
}
