package host_test

import (
	"context"
	"fmt"
	"log"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/agent/host"
)

// The methods of a Host are an agent's sources.
func Example() {
	machine := host.New(host.Config{DiskPath: "/var/lib/docker", Version: "1.4.0"})
	_, err := agent.New(agent.Config{
		Client:    agent.ClientConfig{URL: "https://controller.example", NodeID: "node-1", Token: contract.NewSecret("an-example-token")},
		Sample:    machine.Sample,
		Heartbeat: machine.Heartbeat,
	})
	fmt.Println(err)
	// Output: <nil>
}

func ExampleHost_Sample() {
	sample, err := host.New(host.Config{}).Sample(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sample.CPUUsagePercent <= 100, sample.MemoryUsedMB > 0)
	// Output: true true
}

func ExampleHost_Heartbeat() {
	machine := host.New(host.Config{
		Version: "1.4.0",
		Docker:  func(context.Context) (string, int, error) { return "mkkda8qgl18u9muowsqgl6e3l", 12, nil },
	})
	metrics, info, err := machine.Heartbeat(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.SparkVersion, info.DockerAvailable, metrics.ContainerCount, metrics.DiskUsedGB > 0)
	// Output: 1.4.0 true 12 true
}
