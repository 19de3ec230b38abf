package swarmspec_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/swarmspec"
)

// load decodes an answer that a real engine gave.
func load(name string, into any) {
	data, err := fs.ReadFile(swarmpact.Testdata(), "captures/"+name+".json")
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleObserve() {
	var info struct{ Swarm swarm.Info }
	var nodes []swarm.Node
	load("worker-down/1-down.info", &info)
	load("worker-down/1-down.nodes", &nodes)

	observation := swarmspec.Observe(info.Swarm, nodes)
	for _, node := range observation.ManagerSnapshot.Nodes {
		fmt.Println(node.NodeName, node.Role, node.Platform, node.State)
	}
	// Output:
	// node3 manager linux/amd64 ready
	// node4 worker linux/amd64 down
	// node1 manager linux/amd64 ready
	// node2 manager linux/amd64 ready
}

func ExampleValidateDescriptor() {
	for _, problem := range swarmspec.ValidateDescriptor([]byte(`{
		"name": "web", "image": "nginx:1.27", "labels": {}, "networks": [], "networkAlias": "",
		"secrets": [], "ports": ["80:80", "80:8080/tcp"], "resources": {"memorySizeMB": 5}
	}`)) {
		fmt.Println(problem)
	}
	// Output:
	// $.resources.memorySizeMB: must be from 7 to 9223372036854
	// $.ports[1]: must not repeat the published port and protocol of $.ports[0]
}

func ExampleCompile() {
	spec, err := swarmspec.Compile(swarmspec.Descriptor{
		Name:         "web",
		Image:        "nginx:1.27",
		Networks:     []string{"front"},
		NetworkAlias: "www",
		Mode:         swarmspec.NewReplicatedMode(0),
	}, swarmspec.Resolved{
		Image:    swarmspec.ResolvedImage{RepoTags: []string{"nginx:1.27"}},
		Networks: map[string]string{"front": "tlznt2a8o442rd5m7q812tnf4"},
	})
	if err != nil {
		log.Fatal(err)
	}
	network := spec.TaskTemplate.Networks[0]
	fmt.Println(spec.TaskTemplate.ContainerSpec.Image, network.Target, network.Aliases, *spec.Mode.Replicated.Replicas)
	// Output: nginx:1.27 tlznt2a8o442rd5m7q812tnf4 [www] 0
}

func ExampleProveJob() {
	options := swarmspec.JobProofOptions{
		ExpectedServiceVersionIndex: 38,
		ExpectedImageReference:      "registry.test:5000/lab/busybox@sha256:7f1913e7052d71a9632e7149654bf09f5ae110b839d45bbaa7e7acb902badb47",
		ExpectedArgs:                []string{"sh", "-c", "echo x >>/host/ok"},
		ExpectedWritableBindMounts:  []swarmspec.VolumeMount{{HostFSPath: "/run/node/host", ContainerFSPath: "/host"}},
		RequiredServiceLabels:       map[string]string{"authority": "gen-1"},
		ExpectedTargetNodeIDs: []string{
			"9cesml855eounlzi1fodil5fo", "hfqs9cfv0o9gzldjrzphzh88r", "qh7kxcgbohq6lbtefbh0mbxm0", "ykyq9fbs0kbwrdx4wj193ccho",
		},
	}
	for _, moment := range []string{"0-just-created", "1-at-once"} {
		var service swarmspec.Service
		var tasks []swarmspec.Task
		load("job-succeeded/"+moment+".service", &service)
		load("job-succeeded/"+moment+".tasks", &tasks)

		switch proof, err := swarmspec.ProveJob(options, service, tasks); {
		case errors.Is(err, swarmspec.ErrPending):
			fmt.Println("not yet")
		case err != nil:
			log.Fatal(err)
		default:
			fmt.Println("completed on", len(proof.Tasks), "nodes")
		}
	}
	// Output:
	// not yet
	// completed on 4 nodes
}

func ExampleCheckStopped() {
	// The service is scaled to 0, but one node is cut off and its container runs on.
	var service swarmspec.Service
	var tasks []swarmspec.Task
	load("scaled-to-zero-node-down/2-scaled.service", &service)
	load("scaled-to-zero-node-down/2-scaled.tasks", &tasks)

	if refusal, ok := errors.AsType[*swarmspec.ProofError](swarmspec.CheckStopped(service, tasks)); ok {
		fmt.Println(refusal.Outcome, refusal.Reasons[0].Cause, refusal.Reasons[0].Message)
	}
	// Output: pending not-stopped is still running
}

func ExampleParseDescriptor() {
	descriptor, err := swarmspec.ParseDescriptor([]byte(`{
		"name": "web", "image": "nginx:1.27", "labels": {}, "networks": [], "networkAlias": "", "ports": ["443:8443"],
		"secrets": ["token", {"secret": "tls-key", "file": {"name": "/etc/tls/key.pem"}}]}`))
	fmt.Println(descriptor.Secrets[0].Secret, descriptor.Secrets[1].File.Name, err)
	// Output: token /etc/tls/key.pem <nil>
}

func ExampleTask_Evicted() {
	var tasks []swarmspec.Task
	load("evicted/running.tasks", &tasks)
	fmt.Println(tasks[0].Status.State, tasks[0].Evicted())
	// Output: rejected true
}
