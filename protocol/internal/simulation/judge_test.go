package simulation

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/validate"
)

// The kinds of violation. Each begins its message.
const (
	acceptedTwice  = "accepted twice"
	outOfOrder     = "accepted out of order"
	generationFell = "generation fell"
	twoTargetSets  = "generation names two target sets"
	actionTwice    = "action decided twice"
	actionOverlap  = "actions overlap"
	actionInvented = "action succeeded without running"
	noRecovery     = "no recovery"
	badAnswer      = "bad answer"
)

// judge holds a run to the protocol's promises. It knows nothing of the stored records.
type judge struct {
	world *world

	mu         sync.Mutex
	violations []string
	deliveries map[string][]*delivery // by node
	floors     map[slot]int64         // the highest generation seen before a slot's first delivery
	highest    int64
	sets       map[int64]string         // what each generation names
	fates      map[string]string        // "ran" or "cancelled", by action
	recovered  map[string]time.Duration // by node: from calm until a new observation was accepted
}

func newJudge(w *world) *judge {
	return &judge{
		world: w, deliveries: map[string][]*delivery{}, floors: map[slot]int64{},
		sets: map[int64]string{}, fates: map[string]string{}, recovered: map[string]time.Duration{},
	}
}

func (j *judge) fail(kind, format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.failLocked(kind, format, args...)
}

func (j *judge) failLocked(kind, format string, args ...any) {
	j.violations = append(j.violations, kind+": "+fmt.Sprintf(format, args...))
	j.world.note("VIOLATION", j.violations[len(j.violations)-1])
}

func (j *judge) generationSoFar() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.highest
}

// sawGeneration takes one from a call that began when floor had already been handed out.
func (j *judge) sawGeneration(generation, floor int64) {
	if generation < floor {
		j.failLocked(generationFell, "%d after %d", generation, floor)
	}
	j.highest = max(j.highest, generation)
}

func (j *judge) sawTargetSet(set contract.TargetSet, floor int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := validate.Check(set); err != nil {
		j.failLocked(badAnswer, "target set: %v", err)
	}
	j.sawGeneration(set.Generation, floor)
	content := fmt.Sprint(set.State, " ", set.Reason, set.Targets)
	switch known, seen := j.sets[set.Generation]; {
	case !seen:
		j.sets[set.Generation] = content
		j.world.note("generation "+string(set.State), set.Generation, set.Reason, len(set.Targets))
	case known != content:
		j.failLocked(twoTargetSets, "%d is %s and %s", set.Generation, known, content)
	}
}

// decide records that an action ran or was cancelled. Only one of those may happen, once.
func (j *judge) decide(actionID, fate string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if earlier := j.fates[actionID]; earlier != "" {
		j.failLocked(actionTwice, "%s %s, then %s", actionID, earlier, fate)
	}
	j.fates[actionID] = fate
	j.world.note("action "+fate, actionID)
}

// heard takes what an agent tells its application.
func (j *judge) heard(n *node, o agent.ObservationOutcome) {
	if o.Receipt.State != contract.ReceiptStateAccepted {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.ContainsFunc(j.deliveries[n.id.NodeID], func(d *delivery) bool {
		return d.receipt == o.Receipt && d.slot == slotOf(o.Observation)
	}) {
		j.failLocked(badAnswer, "%s took a receipt that no controller gave for %v", n.id.NodeID, slotOf(o.Observation))
	}
	_, known := j.recovered[n.id.NodeID]
	if made := o.Observation.ObservedAt.Time(); !known && made.After(j.world.calm) && made.Before(time.Now()) {
		j.recovered[n.id.NodeID] = time.Since(j.world.calm)
	}
}

// checkRecovery runs at the bound for recovery.
func (j *judge) checkRecovery(ctx context.Context) {
	w := j.world
	j.mu.Lock()
	for _, n := range w.nodes {
		if _, ok := j.recovered[n.id.NodeID]; !ok {
			j.failLocked(noRecovery, "%s was not accepted within %v", n.id.NodeID, recoveryBound)
		}
	}
	j.mu.Unlock()
	for _, s := range w.servers {
		set, err := s.process.Load().TargetSet(ctx, clusterID)
		if err != nil || !set.Fresh(time.Now()) || len(set.Targets) != len(w.nodes) {
			j.fail(noRecovery, "%s has the set %+v, error %v", s.name, set, err)
		}
	}
	for _, n := range w.nodes {
		j.checkActions(ctx, w.servers[0].process.Load().Controller, n)
	}
}

// checkActions lets an action stay running, since its process may have died, but none stay pending.
func (j *judge) checkActions(ctx context.Context, c *controller.Controller, n *node) {
	actions, err := c.Actions(ctx, n.id)
	j.mu.Lock()
	defer j.mu.Unlock()
	if err != nil {
		j.failLocked(noRecovery, "the actions of %s: %v", n.id.NodeID, err)
	}
	for _, action := range actions {
		j.world.note("action left "+string(action.Status), action.ID)
		if action.Status == contract.NodeActionStatusPending {
			j.failLocked(noRecovery, "%s is still pending", action.ID)
		}
		if action.Status == contract.NodeActionStatusSucceeded && j.fates[action.ID] != "ran" {
			j.failLocked(actionInvented, "%s", action.ID)
		}
	}
}
