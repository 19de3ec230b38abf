package controllersuite

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
)

// margin keeps the checks away from the edges of the time window. It covers the network's delay, and
// controllers behind one address whose clocks differ. The exchange vectors test the exact edges.
const margin = 10 * time.Second

const (
	conflict        = contract.RejectionCodeSequenceConflict
	stale           = contract.RejectionCodeSequenceStale
	gap             = contract.RejectionCodeSequenceGap
	retired         = contract.RejectionCodeSessionRetired
	sequenceInvalid = contract.RejectionCodeSessionSequenceInvalid
	tooOld          = contract.RejectionCodeObservationTooOld
	fromFuture      = contract.RejectionCodeObservationFromFuture
	notAdvancing    = contract.RejectionCodeObservationTimeNotAdvancing
)

func (c *client) beforeWindow() contract.Millis {
	return c.clock.now().Add(-contract.MaxPastAge - margin)
}
func (c *client) afterWindow() contract.Millis {
	return c.clock.now().Add(contract.MaxFutureSkew + margin)
}

// acceptanceChecks covers "Accepting an observation" in docs/protocol.md.
func acceptanceChecks(v version) []check {
	var checks []check
	// Each scenario gets a new session's first observation, which has been accepted, and its verdict.
	add := func(name, why string, run func(*client, observation, verdict)) {
		checks = append(checks, check{fmt.Sprintf("v%d/%s", v, name), why, v.endpoint(), func(c *client) {
			first, accepted := c.begin(v)
			run(c, first, accepted)
		}})
	}
	add("accepted", "the next sequence of a session is accepted, with a valid answer that is bound to the request", checkAccepted)
	add("replay", "the last observation again gets the stored answer, however its JSON is written", checkReplay)
	add("sequence-conflict", "the last sequence with other content is a conflict", func(c *client, first observation, _ verdict) {
		c.reject(first.withTime(c.stamp()), conflict)
		first.content = object{"state": "unknown", "reason": "query-failed"}
		c.reject(first, conflict)
	})
	add("sequence-stale", "a lower sequence is stale, even if it was once accepted", func(c *client, first observation, _ verdict) {
		c.accept(c.after(first, 1))
		c.reject(first, stale)
		c.reject(first.withTime(c.stamp()), stale)
	})
	add("sequence-gap", "a session must not skip a sequence", func(c *client, first observation, _ verdict) {
		c.reject(c.after(first, 2), gap)
		c.reject(c.after(first, contract.MaxInteger-1), gap)
	})
	add("session-retired", "a new session retires the current one", func(c *client, first observation, _ verdict) {
		c.accept(c.first(v))
		c.reject(first, retired)
		c.reject(first.withTime(c.stamp()), retired)
		c.reject(c.after(first, 1), retired)
	})
	add("retired-sessions", "the controller remembers the last 32 retired sessions, and no more", checkRetiredSessions)
	add("session-sequence-invalid", "a new session must start at sequence 1", func(c *client, _ observation, _ verdict) {
		c.reject(c.after(c.first(v), 1), sequenceInvalid)
	})
	add("observation-too-old", "an observation may be 300 s old, and no older", func(c *client, first observation, _ verdict) {
		c.reject(c.after(first, 1).withTime(c.beforeWindow()), tooOld)
		c.reject(c.first(v).withTime(c.beforeWindow()), tooOld)
		c.reject(c.after(first, 1).withTime(c.beforeWindow().Add(2*margin)), notAdvancing)
	})
	add("observation-from-future", "an observation may be 30 s ahead, and no further", func(c *client, first observation, _ verdict) {
		c.reject(c.after(first, 1).withTime(c.afterWindow()), fromFuture)
		c.reject(c.first(v).withTime(c.afterWindow()), fromFuture)
		c.accept(c.after(first, 1).withTime(max(c.stamp(), c.afterWindow().Add(-2*margin))))
	})
	add("observation-time-not-advancing", "an observation must be later than the last one, in whatever session", func(c *client, first observation, _ verdict) {
		c.reject(c.after(first, 1).withTime(first.at), notAdvancing)
		c.reject(c.after(first, 1).withTime(first.at-1), notAdvancing)
		c.reject(c.first(v).withTime(first.at), notAdvancing)
		c.accept(c.after(first, 1).withTime(first.at + 1))
	})
	add("rule-order", "the rules about sessions and sequences come before those about time", checkRuleOrder)
	add("rejection-changes-nothing", "a rejection neither uses up a sequence nor retires the session", checkRejectionChangesNothing)
	add("concurrent", "of several observations sent at once for one sequence, only one is accepted", checkConcurrent)
	add("members", "observations of workers and managers are valid, and a receipt's digest covers all of one", checkMembers)
	if v == v1 {
		add("shared-state", "V1 and V2 observations share a node's sessions, and never have the same digest", func(c *client, first observation, _ verdict) {
			first.version = v2
			c.reject(first, conflict)
			c.accept(c.after(first, 1))
		})
	}
	return checks
}

func checkAccepted(c *client, last observation, _ verdict) {
	for _, content := range []object{{"state": "unknown", "reason": "docker-unavailable"}, nil} {
		next := c.after(last, 1)
		next.content = content
		var v verdict
		last, v = c.accept(next)
		c.wantCurrent(last, v)
	}
	c.wantCurrent(last, c.reject(c.after(last, 1).withTime(c.beforeWindow()), tooOld))
}

// wantCurrent checks that the time in a new receipt is from the same clock as the earlier ones.
func (c *client) wantCurrent(o observation, v verdict) {
	if o.version == v2 && v.at.Time().Sub(c.clock.now().Time()).Abs() > contract.MaxFutureSkew+c.timeout {
		c.failf("the receipt's time must be the controller's, which is about %d", c.clock.now())
	}
}

func checkReplay(c *client, first observation, accepted verdict) {
	c.sleep(20 * time.Millisecond) // so that a new acceptedAt would differ
	indented, _ := json.MarshalIndent(c.body(first), "", "\t")
	reordered := fmt.Appendf(nil, `{"observation":{"state":"not-\u006dember","schemaVersion":%d,"reporterSessionId":%q,"observedAt":%d,`+
		`"observationSequence":1.0},"nodeToken":%s,"nodeId":%q}`, first.version, first.session, first.at, encode(c.Token.Reveal()), c.NodeID)
	for _, body := range []any{c.body(first), indented, reordered} {
		if again := c.submit(first, body); again.code != "" {
			c.failf("want the stored answer, got %s", again)
		} else if again != accepted {
			c.failf("want the stored answer: its time or its generation has changed")
		}
	}
	c.accept(c.after(first, 1))
}

func checkRetiredSessions(c *client, first observation, _ verdict) {
	for range contract.RetainedRetiredSessionIDs {
		c.accept(c.first(first.version))
	}
	c.reject(first.withTime(c.stamp()), retired)
	c.accept(c.first(first.version))
	c.reject(c.after(first, 1), sequenceInvalid)
}

func checkRuleOrder(c *client, old observation, _ verdict) {
	first, _ := c.accept(c.first(old.version))
	second, _ := c.accept(c.after(first, 1))
	for _, at := range []contract.Millis{c.beforeWindow(), c.afterWindow(), first.at - 1} {
		c.reject(second.withTime(at), conflict)
		c.reject(first.withTime(at), stale)
		c.reject(c.after(second, 2).withTime(at), gap)
		c.reject(old.withTime(at), retired)
		c.reject(c.after(c.first(old.version), 1).withTime(at), sequenceInvalid)
	}
}

func checkRejectionChangesNothing(c *client, first observation, _ verdict) {
	other := c.first(first.version)
	c.reject(c.after(first, 2), gap)
	c.reject(c.after(first, 1).withTime(c.afterWindow()), fromFuture)
	c.reject(other.withTime(c.beforeWindow()), tooOld)
	c.reject(c.after(other, 1), sequenceInvalid)
	c.accept(c.after(first, 1))
	c.accept(other.withTime(c.stamp()))
}

func checkConcurrent(c *client, first observation, _ verdict) {
	const senders = 3 // as many as a failure shows
	var (
		sent    [senders]observation
		replies [senders]reply
		errs    [senders]error
		sending sync.WaitGroup
	)
	next := c.after(first, 1)
	for i := range senders {
		sent[i] = next.withTime(next.at + contract.Millis(i))
		sending.Go(func() {
			replies[i], errs[i] = c.roundTrip(http.MethodPost, next.version.endpoint(), encode(c.body(sent[i])))
		})
	}
	sending.Wait()
	accepted := 0
	for i, o := range sent {
		// A request that got no verdict, or lost the race, is sent again as an agent would.
		v := verdict{code: contract.RejectionCodeAcceptanceRace}
		c.wantNoToken(replies[i], c.token, c.Token.Reveal())
		if errs[i] == nil && replies[i].status == http.StatusOK {
			v = c.readVerdict(o, replies[i])
		}
		if v.code.Retryable() {
			v = c.submit(o, c.body(o))
		}
		if v.code == "" {
			accepted, c.latest = accepted+1, o.at
		} else if v.code != conflict {
			c.failf("want accepted or %s, got %s", conflict, v)
		}
	}
	if accepted != 1 {
		c.failf("want 1 of the %d accepted, got %d", senders, accepted)
	}
}

// checkMembers sends observations that are both out of sequence and too old. An accepted one would name a
// swarm that is not the cluster's, and a rejected receipt has the digest too.
func checkMembers(c *client, first observation, _ verdict) {
	const swarm, manager, worker = "conform-swarm", "conform-manager", "conform-worker"
	node := contract.SnapshotNode{
		SwarmNodeID: manager, NodeName: "<a&b>/\"\\ e\u0301 \u2028 🐳", Platform: "linux/arm/v7", Role: contract.SwarmRoleManager,
		Availability: "drain", State: "ready", ManagerStatus: &contract.ManagerStatus{Reachability: "reachable"},
	}
	snapshot, err := digest.SealManagerSnapshot(swarm, []contract.SnapshotNode{node})
	if err != nil {
		c.failf("the suite built an invalid snapshot: %v", err)
	}
	asWorker := object{"state": "member", "localSwarmNodeId": worker, "controlAvailable": false}
	if first.version == v1 {
		asWorker["swarmClusterId"] = swarm
	}
	asManager := object{"state": "member", "localSwarmNodeId": manager, "controlAvailable": true, "swarmClusterId": swarm, "managerSnapshot": snapshot}

	o := c.after(first, 2).withTime(c.beforeWindow())
	for _, o.content = range []object{asWorker, asManager} {
		c.reject(o, gap)
	}
	snapshot.Nodes[0].NodeName = "not what was sealed"
	c.wantStatus(c.post(o.version.endpoint(), c.body(o)), http.StatusBadRequest)
}
