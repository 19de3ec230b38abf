package conformance_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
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
	// samples       4       0            0      0
	// total        19       0            0      0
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
		Actions: map[contract.NodeActionName]agent.ActionFunc{
			contract.NodeActionNameServeZoneServiceUpdate: func(context.Context, contract.NodeAction) (string, error) { return "", nil },
		},
	})
	if err != nil {
		return err
	}
	return node.Run(ctx)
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

func ExampleVector_Judge() {
	vector := conformance.Vector{Expect: []byte(`{"fresh":false}`)} // or one from Vectors
	fmt.Println(len(vector.Judge([]byte(`{"fresh": false}`))), len(vector.Judge([]byte(`{"fresh": true}`))))
	// Output: 0 1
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
