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
	nodeDropped    = "healthy node dropped"
	needlessWait   = "unavailable in a settled cluster"
	noRecovery     = "no recovery"
	badAnswer      = "bad answer"
)

// judge checks a run against the protocol's promises. It knows nothing of the stored records.
type judge struct {
	world *world

	mu         sync.Mutex
	violations []string
	deliveries map[string][]*delivery // by node
	floors     map[slot]floor         // the shared floor at a slot's first delivery
	shared     *ledger                // of all that was handed out since the store last lost something
	losses     []loss
	fates      map[string][]fate        // by action
	recovered  map[string]time.Duration // by node: from calm until a new observation was accepted
}

func newJudge(w *world) *judge {
	return &judge{
		world: w, deliveries: map[string][]*delivery{}, floors: map[slot]floor{},
		shared: newLedger(), fates: map[string][]fate{}, recovered: map[string]time.Duration{},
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

// ledger holds generations that must agree with each other.
type ledger struct {
	highest int64
	sets    map[int64]string // what each generation names
}

func newLedger() *ledger { return &ledger{sets: map[int64]string{}} }

// floor is the highest generation that a ledger had when a call began.
type floor struct {
	ledger     *ledger
	generation int64
}

func (j *judge) floorOf(l *ledger) floor {
	j.mu.Lock()
	defer j.mu.Unlock()
	return floor{l, l.highest}
}

func (j *judge) sharedFloor() floor {
	j.mu.Lock()
	defer j.mu.Unlock()
	return floor{j.shared, j.shared.highest}
}

func (j *judge) sawGeneration(generation int64, f floor) {
	if generation < f.generation {
		j.failLocked(generationFell, "%d after %d", generation, f.generation)
	}
	f.ledger.highest = max(f.ledger.highest, generation)
}

// sawTargetSet checks a set against all that its own process has handed out, and against all that any has since the
// store last lost something.
func (j *judge) sawTargetSet(set contract.TargetSet, own, shared floor) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := validate.Check(set); err != nil {
		j.failLocked(badAnswer, "target set: %v", err)
	}
	for _, target := range set.Targets {
		if target.NodeName != target.CloudlyNodeID || target.SwarmNodeID != "swarm-"+target.CloudlyNodeID || target.Platform != "linux/amd64" {
			j.failLocked(badAnswer, "no manager reported %+v", target)
		}
	}
	floors := []floor{own}
	if shared.ledger == j.shared {
		floors = append(floors, shared)
	}
	content := fmt.Sprint(set.State, " ", set.Reason, set.Targets)
	if j.world.troubles != nil {
		j.sawInTrouble(set, content)
	}
	for _, f := range floors {
		j.sawGeneration(set.Generation, f)
		switch known, seen := f.ledger.sets[set.Generation]; {
		case !seen:
			f.ledger.sets[set.Generation] = content
			if f.ledger == j.shared {
				j.world.note("generation "+string(set.State), set.Generation, set.Reason, len(set.Targets))
			}
		case known != content:
			j.failLocked(twoTargetSets, "%d is %s and %s", set.Generation, known, content)
		}
	}
}

// loss says that at one instant the store lost some of what was written since an earlier one.
type loss struct{ since, at time.Time }

func (j *judge) storeLost(since time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.losses, j.shared = append(j.losses, loss{since, time.Now()}), newLedger()
}

// mayBeLost reports whether the store may have lost, by the last instant, a write made between the first two.
func (j *judge) mayBeLost(began, ended, by time.Time) bool {
	return slices.ContainsFunc(j.losses, func(l loss) bool { return !ended.Before(l.since) && !began.After(l.at) && !by.Before(l.at) })
}

// fate says that an action ran or was cancelled.
type fate struct {
	what    string
	at      time.Time
	process *context.CancelFunc // identifies the agent process that ran it
}

// decide records a fate. An action has only one unless the store lost it, and no process ever runs it twice.
func (j *judge) decide(actionID, what string, process *context.CancelFunc) {
	j.mu.Lock()
	defer j.mu.Unlock()
	now := time.Now()
	for _, earlier := range j.fates[actionID] {
		if process != nil && process == earlier.process || !j.mayBeLost(earlier.at.Add(-time.Minute), earlier.at, now) {
			j.failLocked(actionTwice, "%s %s, then %s", actionID, earlier.what, what)
		}
	}
	j.fates[actionID] = append(j.fates[actionID], fate{what, now, process})
	j.world.note("action "+what, actionID)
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
	if set := w.servers[0].watched.Load(); set == nil || !set.Fresh(time.Now()) || len(set.Targets) != len(w.nodes) {
		j.fail(noRecovery, "the watcher holds %+v", set)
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
		if action.Status == contract.NodeActionStatusSucceeded && !slices.ContainsFunc(j.fates[action.ID], func(f fate) bool { return f.what == "ran" }) {
			j.failLocked(actionInvented, "%s", action.ID)
		}
	}
}
