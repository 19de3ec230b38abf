// Quickstart turns a real four-node swarm's listing into an observation, digests and validates it, and
// shows the problems of a tampered copy. It needs no Docker: the listing is a capture.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"text/tabwriter"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/validate"
)

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	observation, err := observeLeader()
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "1. Docker's /info and /nodes, as a V2 observation")
	if err := describe(out, observation); err != nil {
		return err
	}

	sum, err := digest.ObservationV2(observation)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "\n2. Its digests")
	fmt.Fprintln(out, "   snapshot    ", observation.ManagerSnapshot.SnapshotDigest)
	fmt.Fprintln(out, "   observation ", sum)

	sent, err := json.Marshal(observation)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "\n3. Validating its JSON")
	report(out, validate.ObservationV2(sent))

	fmt.Fprintln(out, "\n4. Validating a copy in which the worker has been made a manager")
	report(out, validate.ObservationV2(bytes.Replace(sent, []byte(`"role":"worker"`), []byte(`"role":"manager"`), 1)))
	return nil
}

func observeLeader() (contract.ObservationV2, error) {
	info, err := fs.ReadFile(swarmpact.Testdata(), "captures/four-nodes/leader.info.json")
	if err != nil {
		return contract.ObservationV2{}, err
	}
	nodes, err := fs.ReadFile(swarmpact.Testdata(), "captures/four-nodes/leader.nodes.json")
	if err != nil {
		return contract.ObservationV2{}, err
	}
	observation, err := swarmspec.ObserveJSON(info, nodes)
	// An agent stamps its own session and time. These are fixed, so that the digest is too.
	return observation.Stamped("7f3c2a9e-5b1d-4c8e-9a60-2d4f8b7e1c35", 1, 1798189200000), err
}

func describe(out io.Writer, o contract.ObservationV2) error {
	fmt.Fprintf(out, "   node %s is a %s of the swarm %s, and lists:\n\n", o.LocalSwarmNodeID, o.State, o.SwarmClusterID)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "   SWARM NODE\tNAME\tPLATFORM\tAVAILABILITY\tSTATE\tROLE")
	for _, n := range o.ManagerSnapshot.Nodes {
		role := string(n.Role)
		if n.ManagerStatus != nil && n.ManagerStatus.Leader {
			role += " (leader)"
		}
		fmt.Fprintf(table, "   %s\t%s\t%s\t%s\t%s\t%s\n", n.SwarmNodeID, n.NodeName, n.Platform, n.Availability, n.State, role)
	}
	return table.Flush()
}

func report(out io.Writer, problems []string) {
	if len(problems) == 0 {
		fmt.Fprintln(out, "   valid: no problems")
	}
	for _, problem := range problems {
		fmt.Fprintln(out, "  ", problem)
	}
}
