// Cluster runs a controller and four agents on loopback, and shows what they say to each other. It needs
// no Docker: the agents read the captured answers of a real swarm of three managers and a worker.
//
//	go run ./examples/cluster
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	c, err := startController()
	if err != nil {
		return err
	}
	defer c.stop()
	fmt.Fprintln(out, "controller at", c.url)

	t := &tour{cluster: c, out: out}
	for i, step := range []struct {
		title string
		show  func(context.Context) error
	}{
		{"Four agents start, and each gets a receipt", t.startAgents},
		{"The target set is ready", t.showTargets},
		{"node4 loses power, and a copy of its last request arrives again", t.replay},
		{"The managers mark node4 down, and the generation rises", t.markDown},
		{"An operator queues an action, and it runs once", t.runAction},
	} {
		fmt.Fprintf(out, "\n%d. %s\n\n", i+1, step.title)
		if err := step.show(ctx); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

// tour is the story. Each step waits for what it is about to show.
type tour struct {
	*cluster
	out io.Writer
}

func (t *tour) startAgents(ctx context.Context) error {
	rows := [][]any{{"NODE", "ROLE", "SEQUENCE", "RECEIPT", "DIGEST", "GENERATION", "TARGET SET"}}
	for _, name := range []string{"node1", "node2", "node3", "node4"} {
		n, err := t.startNode(ctx, name)
		if err != nil {
			return err
		}
		if err := waitFor(ctx, "the receipt of "+name, func() bool { return n.first.Load() != nil }); err != nil {
			return err
		}
		set, err := t.controller.TargetSet(ctx, clusterID)
		if err != nil {
			return err
		}
		first, role := n.first.Load(), contract.SwarmRoleWorker
		if first.Observation.ControlAvailable {
			role = contract.SwarmRoleManager
		}
		r := first.Receipt
		rows = append(rows, []any{name, role, r.ObservationSequence, r.State, short(r.ObservationDigest), r.TargetGenerationAtAcceptance, describe(set)})
	}
	return t.table(rows)
}

func (t *tour) showTargets(ctx context.Context) error {
	explanation, err := t.controller.Explain(ctx, clusterID)
	if err != nil {
		return err
	}
	set := explanation.TargetSet
	fmt.Fprintf(t.out, "   generation %d: %s, digest %s\n\n", set.Generation, describe(set), short(set.TargetSetDigest))
	var rows [][]any
	for _, target := range set.Targets {
		rows = append(rows, []any{target.NodeName, target.SwarmNodeID, target.Platform, "yes"})
	}
	for _, left := range explanation.Excluded {
		rows = append(rows, []any{left.Node.NodeName, left.Node.SwarmNodeID, left.Node.Platform, "no: " + left.Reason})
	}
	slices.SortFunc(rows, func(a, b []any) int { return strings.Compare(fmt.Sprint(a[0]), fmt.Sprint(b[0])) })
	return t.table(slices.Insert(rows, 0, []any{"NODE", "SWARM NODE", "PLATFORM", "TARGET"}))
}

func (t *tour) replay(ctx context.Context) error {
	n := t.nodes["node4"]
	if err := n.powerOff(ctx); err != nil {
		return err
	}
	client, err := agent.NewClient(n.client)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	original := n.last.Load()
	again, err := client.SendObservationV2(ctx, original.Observation)
	if err != nil {
		return err
	}
	row := func(request string, r contract.ObservationV2Response) []any {
		at := r.AcceptedAt.Time().Format("15:04:05.000")
		return []any{request, r.ObservationSequence, r.State, short(r.ObservationDigest), r.TargetGenerationAtAcceptance, at}
	}
	if err := t.table([][]any{
		{"REQUEST", "SEQUENCE", "RECEIPT", "DIGEST", "GENERATION", "ACCEPTED AT"},
		row("original", original.Receipt),
		row("replay", again),
	}); err != nil {
		return err
	}
	fmt.Fprintln(t.out, "\n   the same receipt:", again == original.Receipt)
	return nil
}

func (t *tour) markDown(ctx context.Context) error {
	t.swarm.workerDown.Store(true)
	if err := waitFor(ctx, "the managers' new listing", func() bool {
		explanation, err := t.controller.Explain(ctx, clusterID)
		return err == nil && len(explanation.Excluded) > 0
	}); err != nil {
		return err
	}
	return t.showTargets(ctx)
}

func (t *tour) runAction(ctx context.Context) error {
	n := t.nodes["node2"]
	if _, err := t.controller.Enqueue(ctx, n.id, contract.NodeActionNameSystemUpgrade, controller.EnqueueOptions{ID: "upgrade-1"}); err != nil {
		return err
	}
	if err := waitFor(ctx, "the action's result", func() bool { return len(t.actionChanges) == 3 }); err != nil {
		return err
	}
	later := n.samples.Load() + 5
	if err := waitFor(ctx, "five more samples", func() bool { return n.samples.Load() >= later }); err != nil {
		return err
	}
	rows := [][]any{{"ACTION", "NODE", "NAME", "STATUS", "RESULT"}}
	for len(t.actionChanges) > 0 {
		a := <-t.actionChanges
		rows = append(rows, []any{a.ID, a.NodeID, a.ActionName, a.Status, cmp.Or(a.ResultText, "-")})
	}
	if err := t.table(rows); err != nil {
		return err
	}
	fmt.Fprintln(t.out, "\n   runs of the handler, five samples later:", n.upgrades.Load())
	return nil
}

func waitFor(ctx context.Context, what string, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}
