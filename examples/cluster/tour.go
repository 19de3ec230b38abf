package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// tour prints what happens in a cluster. Each step waits for what it is about to show.
type tour struct {
	*cluster
	out io.Writer
}

func (t *tour) run(ctx context.Context) error {
	set, err := t.awaitTargets(ctx, func(contract.TargetSet) bool { return true })
	if err != nil {
		return err
	}
	fmt.Fprintf(t.out, "controller at %s, starting from generation %d: %s\n", t.url, set.Generation, describe(set))
	for i, step := range []struct {
		title string
		show  func(context.Context) error
	}{
		{"Four agents start, and each gets a receipt", t.startAgents},
		{"The watcher has a ready target set", func(ctx context.Context) error { return t.showTargets(ctx, 4) }},
		{"Each agent sends this machine's readings", t.showReadings},
		{"The worker loses power, and a copy of its last request arrives again", t.replay},
		{"The managers mark the worker down, and the watcher gets a new generation", t.markDown},
		{"An operator queues an action, and it runs once", t.runAction},
	} {
		fmt.Fprintf(t.out, "\n%d. %s\n\n", i+1, step.title)
		if err := step.show(ctx); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

func (t *tour) startAgents(ctx context.Context) error {
	rows := [][]any{{"NODE", "ROLE", "SEQUENCE", "RECEIPT", "DIGEST", "GENERATION", "TARGET SET"}}
	for _, member := range t.fleet.Nodes() {
		n, err := t.startNode(ctx, member)
		if err != nil {
			return err
		}
		if err := waitFor(ctx, "the receipt of "+n.NodeID, func() bool { return n.first.Load() != nil }); err != nil {
			return err
		}
		first, role := n.first.Load(), contract.SwarmRoleWorker
		if first.Observation.ControlAvailable {
			role = contract.SwarmRoleManager
		}
		r := first.Receipt
		set, err := t.awaitTargets(ctx, func(set contract.TargetSet) bool { return set.Generation >= r.TargetGenerationAtAcceptance })
		if err != nil {
			return err
		}
		rows = append(rows, []any{n.NodeID, role, r.ObservationSequence, r.State, short(r.ObservationDigest), r.TargetGenerationAtAcceptance, describe(set)})
	}
	return t.table(rows)
}

func (t *tour) showTargets(ctx context.Context, count int) error {
	set, err := t.awaitTargets(ctx, func(set contract.TargetSet) bool { return len(set.Targets) == count })
	if err != nil {
		return err
	}
	explanation, err := t.controller.Explain(ctx, clusterID)
	if err != nil {
		return err
	}
	fmt.Fprintf(t.out, "   generation %d: %s, digest %s\n\n", set.Generation, describe(set), short(set.TargetSetDigest))
	rows := [][]any{{"HOST", "SWARM NODE", "PLATFORM", "TARGET"}}
	for _, target := range set.Targets {
		rows = append(rows, []any{target.NodeName, target.SwarmNodeID, target.Platform, "yes"})
	}
	for _, left := range explanation.Excluded {
		rows = append(rows, []any{left.Node.NodeName, left.Node.SwarmNodeID, left.Node.Platform, "no: " + left.Reason})
	}
	return t.table(rows)
}

func (t *tour) showReadings(ctx context.Context) error {
	rows := [][]any{{"NODE", "SYSTEM", "CPU %", "MEMORY USED MB", "DISK USED GB"}}
	for _, n := range t.nodes {
		var lastSample, lastHeartbeat any
		if err := waitFor(ctx, "the readings of "+n.NodeID, func() bool {
			lastSample, _ = t.samples.Load(n.NodeID)
			lastHeartbeat, _ = t.heartbeats.Load(n.NodeID)
			return lastSample != nil && lastHeartbeat != nil
		}); err != nil {
			return err
		}
		sample, beat := lastSample.(contract.NodeMetricsSample), lastHeartbeat.(heartbeat)
		rows = append(rows, []any{n.NodeID, beat.info.Platform + "/" + beat.info.Arch, int(sample.CPUUsagePercent), int(sample.MemoryUsedMB), int(beat.metrics.DiskUsedGB)})
	}
	return t.table(rows)
}

func (t *tour) replay(ctx context.Context) error {
	n := t.nodes[3]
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
	t.nodes[3].Lose()
	return t.showTargets(ctx, 3)
}

func (t *tour) runAction(ctx context.Context) error {
	n := t.nodes[1]
	queued, err := t.controller.Enqueue(ctx, n.Identity, contract.NodeActionNameSystemUpgrade, controller.EnqueueOptions{})
	if err != nil {
		return err
	}
	rows := [][]any{{"NODE", "ACTION", "STATUS", "RESULT"}}
	for len(rows) <= 3 { // pending, running and its result
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for the action's result: %w", ctx.Err())
		case a := <-t.actionChanges:
			if a.ID == queued.ID { // a state file may hold an action of an interrupted run
				rows = append(rows, []any{a.NodeID, a.ActionName, a.Status, cmp.Or(a.ResultText, "-")})
			}
		}
	}
	later := n.samples.Load() + 5
	if err := waitFor(ctx, "five more samples", func() bool { return n.samples.Load() >= later }); err != nil {
		return err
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
