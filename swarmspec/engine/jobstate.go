package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// A job of RunJob is one service, whose label holds a jobRecord. The service goes through three states, never
// back, each time by an update that requires its version:
//
//	created  It holds the name while the nodes are labelled, and has only the probe.
//	started  Its constraint selects the nodes that are labelled with its id.
//	ended    Its constraint selects no node, so Swarm stops and deletes its tasks and starts no more.
//
// Docker's removal takes no version, so only an ended job is removed. A job that succeeded is ended too: at an
// election Swarm gives up the completed task of a node that is down or drained, and may run it again later.
const (
	jobCreated = "created"
	jobStarted = "started"
	jobEnded   = "ended"
)

// jobLabel is the service label that holds a jobRecord. With a dot and the job's name, it is the job's node label.
const jobLabel = "swarmpact.job"

type jobRecord struct {
	Format     int    `json:"format"`
	Digest     string `json:"digest"`
	Generation int64  `json:"generation"`
	AcceptedAt int64  `json:"acceptedAt"`
	State      string `json:"state"`
	Iteration  int64  `json:"iteration"` // the one to prove

	// An ended job has a proof, a failure or neither. A label must stay small, so the proof's lists of targets and
	// tasks are replaced by TaskIDs.
	Proof   *swarmspec.JobProof   `json:"proof,omitempty"`
	TaskIDs []string              `json:"taskIds,omitempty"`
	Failure *swarmspec.ProofError `json:"failure,omitempty"`
}

// abandoned reports whether the job was ended without an outcome, to be replaced or removed.
func (j jobRecord) abandoned() bool { return j.State == jobEnded && j.Proof == nil && j.Failure == nil }

func (j *jobRecord) setProof(proof swarmspec.JobProof) {
	for _, task := range proof.Tasks {
		j.TaskIDs = append(j.TaskIDs, task.TaskID)
	}
	proof.TargetNodeIDs, proof.Tasks = nil, nil
	j.Proof = &proof
}

// proof is the reverse of setProof.
func (j jobRecord) proof(targets []string) (swarmspec.JobProof, error) {
	if j.Proof == nil || len(j.TaskIDs) != len(targets) {
		return swarmspec.JobProof{}, precondition("the job's label %s is damaged", jobLabel)
	}
	proof := *j.Proof
	proof.TargetNodeIDs = targets
	for i, id := range j.TaskIDs {
		proof.Tasks = append(proof.Tasks, swarmspec.TaskEvidence{
			TaskID: id, NodeID: targets[i], JobIterationIndex: proof.JobIterationIndex,
			DesiredState: swarm.TaskStateComplete, State: swarm.TaskStateComplete,
		})
	}
	return proof, nil
}

// jobDigest identifies a job. It is stored, so it must not change: a job with another digest is run again. The
// detour through a map sorts the members, and gives each string one spelling.
func jobDigest(d swarmspec.Descriptor, targets []string) (string, error) {
	var members map[string]any
	text, err := json.Marshal(d)
	if err == nil {
		err = json.Unmarshal(text, &members)
	}
	if err == nil {
		text, err = json.Marshal([]any{members, targets})
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text)), err
}

// holdBack is the restart policy that a job is created with. Under the condition "none" Swarm forgets a failed task,
// and gives its node a new one whenever another task ends or a leader is elected. Under this one the task gets a
// successor, which fills the node's place and waits for a century.
var holdBack = swarm.RestartPolicy{Condition: swarm.RestartPolicyConditionOnFailure, Delay: new(100 * 365 * 24 * time.Hour)}

// proveHeldBack is [swarmspec.ProveJob] with holdBack taken for "none", and without the successors that wait.
func proveHeldBack(options swarmspec.JobProofOptions, job swarmspec.Service, tasks []swarmspec.Task) (swarmspec.JobProof, error) {
	asNone := func(spec *swarmspec.TaskSpec) {
		if policy := orZero(spec.RestartPolicy); policy.Condition == holdBack.Condition && orZero(policy.Delay) == *holdBack.Delay {
			spec.RestartPolicy = &swarm.RestartPolicy{Condition: swarm.RestartPolicyConditionNone}
		}
	}
	asNone(&job.Spec.TaskTemplate)
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(task swarmspec.Task) bool { return task.DesiredState == swarm.TaskStateReady })
	for i := range tasks {
		asNone(&tasks[i].Spec)
	}
	return swarmspec.ProveJob(options, job, tasks)
}

// noPlatform keeps a task pending: Swarm creates a job's tasks by the constraints alone, and only its scheduler
// looks at the platforms.
var noPlatform = []swarm.Platform{{OS: "none", Architecture: "none"}}

// probeOn returns the placement of a probe: one task that never runs. A leader that runs jobs twice makes two.
func probeOn(nodeID string) *swarm.Placement {
	return &swarm.Placement{Constraints: []string{"node.id==" + nodeID}, Platforms: noPlatform}
}

func isProbe(task swarmspec.Task) bool {
	return slices.Equal(orZero(task.Spec.Placement).Platforms, noPlatform)
}

func nodeLabelOf(job *inspection) string { return jobLabel + "." + job.Spec.Name }

// labelJobNodes gives the job's node label to the targets and takes it from all other nodes. It reports whether any
// node needed that.
//
// The job is inspected after the nodes were listed, and each update requires its node's version. So a process that
// was overtaken cannot change a label that a later job of the name has set.
func (e *Engine) labelJobNodes(ctx context.Context, c *census, sortedTargets []string) (changed bool, err error) {
	if now, err := e.inspect(ctx, c.after.ID); errors.Is(err, ErrNotFound) || err == nil && now.Version != c.after.Version {
		return false, errAgain
	} else if err != nil {
		return false, err
	}
	for id, n := range c.nodes {
		value := ""
		if _, isTarget := slices.BinarySearch(sortedTargets, id); isTarget {
			value = c.after.ID
		}
		if name := nodeLabelOf(&c.after); n.Spec.Labels[name] != value {
			if changed, err = true, e.setNodeLabels(ctx, n, map[string]string{name: value}); err != nil {
				break
			}
		}
	}
	return changed, err
}

func (e *Engine) startJob(ctx context.Context, c *census, job jobRecord, constraints []string) error {
	job.State, job.Iteration = jobStarted, c.after.iteration()+1
	labelled := fmt.Sprintf("node.labels.%s==%s", nodeLabelOf(&c.after), c.after.ID)
	return e.update(ctx, c.before, change{
		placement: &swarm.Placement{Constraints: append(slices.Clone(constraints), labelled)},
		labels:    withLabel(c.after.Spec.Labels, jobLabel, job),
	})
}

func (e *Engine) endJob(ctx context.Context, c *census, job jobRecord) error {
	job.State = jobEnded
	return e.rewrite(ctx, c, change{
		placement: &swarm.Placement{Constraints: []string{"node.id==none"}},
		labels:    withLabel(c.after.Spec.Labels, jobLabel, job),
	}, comeback{})
}

// deleteJob removes an ended job whose tasks have ended, and before that its node labels.
func (e *Engine) deleteJob(ctx context.Context, c *census) error {
	err := e.loadNodes(ctx, c)
	if err == nil {
		_, err = e.labelJobNodes(ctx, c, nil)
	}
	if err == nil {
		err = e.delete(ctx, c.after.ID, c.after.Spec.Name)
	}
	if errors.Is(err, ErrNotFound) { // the service, or a node, has just been removed
		return errAgain
	}
	return err
}

// removeJob ends a job, waits for its tasks, and deletes it.
func (e *Engine) removeJob(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout+e.gracePeriod(nil, node{}))
	defer cancel()
	return e.poll(ctx, defaultPollInterval, func() error {
		c, err := e.census(ctx, id)
		if errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		job := jobRecord{Format: labelFormat}
		_ = c.after.readLabel(jobLabel, &job) // an unreadable record is overwritten
		switch {
		case job.State != jobEnded:
			return cmp.Or(e.endJob(ctx, c, job), errAgain)
		case !c.consistent():
			return pending(changedDuringListing)
		}
		if err := e.checkEnded(ctx, c); err != nil {
			return err
		}
		return e.deleteJob(ctx, c)
	})
}
