package docker

import (
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// scene returns a request with a captured service and tasks, less the members that no proof reads.
func scene(op, service, tasks string) object {
	return edited(object{"op": op, "service": capture(service + ".service"), "tasks": capture(tasks + ".tasks")},
		"service.CreatedAt", "service.UpdatedAt", "service.PreviousSpec", "service.Endpoint",
		"tasks.*.CreatedAt", "tasks.*.UpdatedAt", "tasks.*.Version", "tasks.*.Labels", "tasks.*.Status.Timestamp", "tasks.*.Status.PortStatus",
		"tasks.*.Status.ContainerStatus.ContainerID", "tasks.*.Spec.ForceUpdate", "tasks.*.Spec.ContainerSpec.Isolation").(object)
}

// jobs gathers the prove-job vectors.
type jobs []vector.Vector

// add expects the captured job as it was created, on the targets with the given id prefixes. The edits
// come last, and one outside the options makes the vector synthetic.
func (j *jobs) add(name, why, from, targets, outcome string, edits ...string) {
	request := scene("prove-job", from, from)
	template := at(request, "service.Spec.TaskTemplate")
	var ids array
	known := append(capture("job-succeeded/1-at-once.tasks").(array), request["tasks"].(array)...)
	for prefix := range strings.FieldsSeq(targets) {
		ids = append(ids, fullID(known, "NodeID", prefix))
	}
	mounts := array{}
	if source := at(template, "ContainerSpec.Mounts.0.Source"); source != nil {
		mounts = append(mounts, object{"hostFsPath": source, "containerFsPath": "/host"})
	}
	request["options"] = object{
		"expectedServiceVersionIndex":  at(request, "service.Version.Index"),
		"expectedJobIterationIndex":    or(at(request, "service.JobStatus.JobIteration.Index"), 0),
		"expectedImageReference":       at(template, "ContainerSpec.Image"),
		"expectedArgs":                 at(template, "ContainerSpec.Args"),
		"expectedWritableBindMounts":   mounts,
		"expectedPlacementConstraints": or(at(template, "Placement.Constraints"), array{}),
		"requiredServiceLabels":        at(request, "service.Spec.Labels"),
		"expectedTargetNodeIds":        ids,
	}
	request = edited(request, edits...).(object)

	var expect object
	switch outcome {
	case "error":
		expect = anError
	case "proven":
		expect = object{"outcome": outcome, "proof": proof(request)}
	default:
		expect = object{"outcome": outcome, "reasons": of(why)}
	}
	synthetic := slices.ContainsFunc(edits, func(edit string) bool { return !strings.HasPrefix(edit, "options") })
	*j = append(*j, vector.New(name, origin(why, synthetic, from), request, expect))
}

func or(value, fallback any) any {
	if value == nil {
		return fallback
	}
	return value
}

// proof restates the options, with the first listed task of each target.
func proof(request object) object {
	options := request["options"].(object)
	sorted := func(list any, key func(any) string) array {
		return slices.SortedFunc(slices.Values(list.(array)), func(a, b any) int { return strings.Compare(key(a), key(b)) })
	}
	targets := sorted(options["expectedTargetNodeIds"], text)
	tasks := array{}
	for _, id := range targets {
		listed := request["tasks"].(array)
		task := listed[slices.IndexFunc(listed, func(task any) bool { return at(task, "NodeID") == id })]
		tasks = append(tasks, object{
			"taskId": at(task, "ID"), "nodeId": id, "jobIterationIndex": options["expectedJobIterationIndex"],
			"desiredState": "complete", "state": "complete", "exitCode": 0,
		})
	}
	return object{
		"serviceId":            at(request, "service.ID"),
		"serviceVersionIndex":  options["expectedServiceVersionIndex"],
		"jobIterationIndex":    options["expectedJobIterationIndex"],
		"imageReference":       options["expectedImageReference"],
		"args":                 options["expectedArgs"],
		"writableBindMounts":   append(array{}, sorted(options["expectedWritableBindMounts"], func(m any) string { return at(m, "containerFsPath").(string) })...),
		"placementConstraints": options["expectedPlacementConstraints"],
		"targetNodeIds":        targets,
		"tasks":                tasks,
	}
}

func proveJobSuite() []vector.Vector {
	var j jobs
	j.captured()
	j.options()
	j.specs()
	j.tasks()
	return j
}

func (j *jobs) captured() {
	const four, two = "yky qh7 9ce hfq", "yky 9ce"
	for _, row := range [][4]string{
		{"job-succeeded/0-just-created", four, "pending", "the tasks are new"},
		{"job-succeeded/1-at-once", four, "proven", "iteration 0 is written {}"},
		{"job-succeeded/4-after-drain", four, "proven", "a later drain changes nothing"},
		{"job-running/0-running", four, "pending", "a running task has exit code 0 too"},
		{"job-constrained/0-done", two, "proven", "a labelled subset"},
		{"job-constrained/2-label-removed", "yky 9ce qh7", "failed", "a completed task became rejected when its node lost the label"},
		{"job-constrained/4-label-while-running-later", "qh7 9ce", "failed", "a node that was labelled late ran the job too"},
		{"job-constrained/5-no-node-matches", two, "pending", "no tasks prove nothing"},
		{"job-failed/0-fails-last", four, "failed", "one node exited with 7"},
		{"job-failed/2-failed-then-succeeded", four, "failed", "a later success does not undo a failure"},
		{"job-failed/3-missing-bind-source", "yky", "failed", "a rejected task has exit code 0 too"},
		{"job-failed/4-missing-image", "yky", "failed", "the image could not be pulled"},
		{"job-second-iteration/0-just-updated", two, "pending", "the last iteration's complete tasks do not count"},
		{"job-second-iteration/1-at-once", two, "proven", "iteration 1"},
		{"job-unavailable-nodes/0-paused-and-drained", four, "pending", "every task is complete, but two targets have none"},
		{"job-unavailable-nodes/2-node-died", "yky", "pending", "a task on a dead node stays running"},
		{"job-unavailable-nodes/3-node-back", "yky", "failed", "it failed when the node returned"},
		{"job-unavailable-nodes/4-joined-later", "og2 qy8 4qy", "failed", "this job has no restart policy"},
		{"job-after-leader-change/3-skipped-nodes", four, "proven", "the skipped nodes ran after an election"},
	} {
		j.add("captured/"+row[0], row[3], row[0], row[1], row[2])
	}
}

// done edits a job that completed on two nodes, with a bind mount, a label and two constraints.
func (j *jobs) done(name, outcome, why string, edits ...string) {
	j.add(name, why, "job-constrained/0-done", "yky 9ce", outcome, edits...)
}

func (j *jobs) options() {
	j.done("options/tag", "error", "a digest reference is needed", `options.expectedImageReference="app:1"`)
	j.done("options/no-args", "error", "at least one argument is needed", "options.expectedArgs=[]")
	j.done("options/no-targets", "error", "at least one target is needed", "options.expectedTargetNodeIds=[]")
	j.done("options/target-twice", "error", "no target may appear twice", `options.expectedTargetNodeIds=["a","a"]`)
	j.done("options/missing-member", "error", "an absent iteration is not 0", "options.expectedJobIterationIndex")
	j.done("service/other-version", "failed", "the version is not the expected one", "options.expectedServiceVersionIndex=131")
	j.done("service/other-iteration", "failed", "the iteration is not the expected one", "options.expectedJobIterationIndex=1")
	j.done("service/no-iteration", "failed", "no JobStatus is not iteration 0", "service.JobStatus")
	j.done("service/other-mode", "failed", "it is not a global job", `service.Spec.Mode={"ReplicatedJob":{}}`)
	j.done("service/more-labels", "proven", "required labels are a subset", "options.requiredServiceLabels={}")
	j.done("service/other-label", "failed", "a label differs", `options.requiredServiceLabels.authority="gen-2"`)
	j.done("service/missing-label", "failed", "a missing label is not an empty one", `options.requiredServiceLabels.empty=""`)
}

func (j *jobs) specs() {
	everywhere := func(edit string) []string { return of("service.Spec.TaskTemplate."+edit, "tasks.*.Spec."+edit) }
	for _, row := range [][3]string{
		{"image", `ContainerSpec.Image="registry.test:5000/lab/busybox@` + sumA + `"`, "another image"},
		{"args", `ContainerSpec.Args.3=""`, "one more argument"},
		{"command", `ContainerSpec.Command=["true"]`, "a Command"},
		{"extra-bind", `ContainerSpec.Mounts.1={"Source":"/","Target":"/root"}`, "one more writable bind, without a Type"},
		{"volume", `ContainerSpec.Mounts.1={"Type":"tmpfs","Target":"/tmp"}`, "a writable mount that is no bind"},
		{"constraints", `Placement.Constraints=["node.platform.os==linux","node.labels.gen == g1"]`, "the constraints in another order"},
		{"restart", `RestartPolicy.Condition="on-failure"`, "another restart condition"},
	} {
		j.done("template/"+row[0], "failed", "the template has "+row[2], "service.Spec.TaskTemplate."+row[1])
		j.done("task/"+row[0], "failed", "a task has "+row[2], "tasks.1.Spec."+row[1])
	}
	j.done("task/no-spec", "failed", "a task without a spec shows nothing", "tasks.1.Spec")
	j.done("image/normalized", "proven", "compared in normal form; the proof has the caller's spelling",
		append(everywhere(`ContainerSpec.Image="app:1@`+sumA+`"`), `options.expectedImageReference="docker.io/library/app@`+sumA+`"`)...)
	j.done("image/other-repository", "failed", "the repository counts too",
		append(everywhere(`ContainerSpec.Image="other@`+sumA+`"`), `options.expectedImageReference="app@`+sumA+`"`)...)
	j.done("image/container-status", "proven", "Image and ImageID there prove nothing", `tasks.0.Status.ContainerStatus.Image="other"`, `tasks.0.Status.ContainerStatus.ImageID="x"`)
	j.done("mounts/read-only-extra", "proven", "read-only mounts of any type do not count", everywhere(`ContainerSpec.Mounts.1={"Type":"volume","Source":"v","Target":"/v","ReadOnly":true}`)...)
	j.done("mounts/read-only-expected", "failed", "an expected mount must be writable", everywhere("ContainerSpec.Mounts.0.ReadOnly=true")...)
	j.done("mounts/verbatim", "failed", "paths are not cleaned", `options.expectedWritableBindMounts.0.containerFsPath="/host/"`)
	j.done("mounts/any-order", "proven", "they are a set, sorted in the proof; no Type is a bind", append(everywhere(`ContainerSpec.Mounts.1={"Source":"/z","Target":"/a"}`),
		`options.expectedWritableBindMounts.1={"hostFsPath":"/z","containerFsPath":"/a"}`)...)
	j.done("constraints/verbatim", "failed", "white space counts", `options.expectedPlacementConstraints.0="node.labels.gen==g1"`)
}

// evictions lists the signs that a manager wrote the state rejected, each as an edit of a task.
var evictions = []struct{ name, edit string }{
	{"pid", "Status.ContainerStatus.PID=109"},
	{"constraint", `Status.Err="assigned node no longer meets constraints"`},
	{"volume", `Status.Err="attached to volume which is being drained"`},
}

func (j *jobs) tasks() {
	for _, state := range of("failed", "rejected", "shutdown", "orphaned") {
		j.done("state/"+state, "failed", "a task is "+state, "tasks.1.Status.State="+text(state))
	}
	j.done("state/unheard-of", "pending", "it is not complete yet", `tasks.1.Status.State="sleeping"`)
	j.done("state/called-off", "failed", "the desired state is not complete", `tasks.1.DesiredState="remove"`)
	j.done("state/failed-beats-pending", "failed", "one task runs and one has failed", `tasks.0.Status.State="running"`, `tasks.1.Status.State="failed"`)
	j.done("exit/absent", "proven", "an absent ExitCode is 0", "tasks.1.Status.ContainerStatus.ExitCode")
	j.done("exit/other", "failed", "complete with exit code 1", "tasks.1.Status.ContainerStatus.ExitCode=1")
	j.done("exit/no-container", "failed", "complete without ContainerStatus", "tasks.1.Status.ContainerStatus")

	// third appends a copy of the first task, and edits that.
	third := func(edits ...string) []string {
		return of("tasks.2=" + text(edited(at(scene("", "job-constrained/0-done", "job-constrained/0-done"), "tasks.0"), append(edits, `ID="third"`)...)))
	}
	j.done("third/same-node", "failed", "a target has two tasks, though both are complete", third()...)
	j.done("third/other-node", "failed", "a task is on a node that is no target", third(`NodeID="other"`, `Status.State="running"`)...)
	j.done("third/unscheduled", "pending", "a task has no node yet", third("NodeID", `Status={"State":"pending"}`)...)
	j.done("third/complete-nowhere", "failed", "a task is complete on no node", third("NodeID")...)
	j.done("third/other-service", "proven", "other services' tasks are ignored", third(`ServiceID="other"`, `Status.State="running"`)...)
	j.done("third/other-iteration-failed", "proven", "a stopped task of another iteration does not count", third("JobIteration.Index=1", `Status.State="failed"`, "Spec")...)
	j.done("third/other-iteration-running", "pending", "a task of another iteration still runs", third("JobIteration.Index=1", `Status.State="running"`)...)
	j.done("third/other-iteration-orphaned", "pending", "orphaned is not stopped", third("JobIteration.Index=1", `Status.State="orphaned"`)...)
	for _, eviction := range evictions {
		j.done("third/other-iteration-evicted/"+eviction.name, "pending", "a manager rejected a task of another iteration, which may still run",
			third("JobIteration.Index=1", `Status.State="rejected"`, eviction.edit)...)
	}
	j.done("third/other-iteration-rejected", "proven", "its node rejected a task of another iteration", third("JobIteration.Index=1", `Status.State="rejected"`)...)
	j.done("third/no-iteration-running", "pending", "a task of no iteration still runs", third("JobIteration", `Status.State="running"`)...)
	j.done("no-iteration-is-not-0", "pending", "a task without JobIteration leaves its target without one", "tasks.1.JobIteration")
}

func stoppedSuite() []vector.Vector {
	var suite []vector.Vector
	add := func(name, why, service, tasks string, stopped bool, edits ...string) {
		expect := object{"stopped": stopped}
		if !stopped {
			expect["reasons"] = of(why)
		}
		request := edited(scene("stopped", service, tasks), append(of("tasks.*.Spec"), edits...)...)
		suite = append(suite, vector.New(name, origin(why, len(edits) > 0, slices.Compact(of(service, tasks))...), request, expect))
	}
	captured := func(from string, stopped bool, why string) { add("captured/"+from, why, from, from, stopped) }
	captured("scaled-to-zero/stopped", true, "no tasks are left")
	captured("image-pinned-at-zero/1-later", true, "a pin starts nothing")
	captured("scaled-to-zero-with-history/1-after", true, "an older task that is shut down stays listed")
	captured("scaled-to-zero-other/crashing-1-after", true, "failed tasks stay listed")
	captured("scaled-to-zero-node-down/3-node-back", true, "the node came back and stopped its task")
	captured("replicated-running/0-running", false, "two replicas run")
	captured("scaled-to-zero-other/failed-no-restart-0-before", false, "nothing runs, but the replicas are 1")
	captured("scaled-to-zero-node-down/2-scaled", false, "the desired state is shutdown, and the container runs on its cut-off node")
	captured("scaled-to-zero-node-down/4-node-removed", false, "the task is orphaned, and its container runs")
	captured("job-succeeded/1-at-once", false, "a job is no replicated service")
	captured("evicted/running", false, "a manager rejected the task without asking its node, and the container runs")
	const atZero = "scaled-to-zero/stopped"
	add("captured/grace-period", "the containers ignore SIGTERM", atZero, "scaled-to-zero/poll-1", false)
	add("captured/just-exited", "the tasks are shut down, and about to go", atZero, "scaled-to-zero/poll-3", true)
	add("captured/other-service", "other services' tasks are ignored", atZero, "job-running/0-running", true)

	const one = "scaled-to-zero-with-history/1-after"
	add("replicas-absent", "absent replicas are not 0", one, one, false, "service.Spec.Mode.Replicated.Replicas")
	add("no-state", "a task without a state may run", one, one, false, "tasks.0.Status")
	add("no-service-id", "a running task that names no service may be this one's", one, one, false, "tasks.0.ServiceID", `tasks.0.Status.State="running"`)
	for _, state := range of("complete", "rejected") {
		add("state/"+state, "it has stopped, whatever is desired", one, one, true, "tasks.0.Status.State="+text(state), `tasks.0.DesiredState="running"`)
	}
	for _, state := range of("new", "pending", "assigned", "accepted", "preparing", "ready", "starting", "remove", "sleeping") {
		add("state/"+state, "it has not stopped", one, one, false, "tasks.0.Status.State="+text(state))
	}
	for _, eviction := range evictions {
		add("evicted/"+eviction.name, "a manager rejected it, and it may still run", one, one, false, `tasks.0.Status.State="rejected"`, "tasks.0."+eviction.edit)
	}
	add("evicted/other-service", "other services' tasks are ignored", atZero, "evicted/running", true)
	add("state/rejected-by-node", "it never started", one, one, true, `tasks.0.Status={"State":"rejected","Err":"No such image: app:1"}`)
	add("state/shutdown-unscheduled", "a manager shuts down only a task that no node was given", one, one, true, "tasks.0.NodeID", `tasks.0.Status={"State":"shutdown"}`)
	return suite
}
