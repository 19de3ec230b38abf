package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
	"github.com/swarmpact/swarmpact/validate"
)

func dockerCapture(t *testing.T, name string) string {
	t.Helper()
	data, err := fs.ReadFile(swarmpact.Testdata(), "captures/"+name+".json")
	require.NoError(t, err)
	return string(data)
}

func savedCapture(t *testing.T, name string) string {
	return save(t, filepath.Base(name)+".json", dockerCapture(t, name))
}

// objectLines respells an array as Docker's --format does.
func objectLines(t *testing.T, array string) []string {
	var objects []json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(array), &objects))
	var lines []string
	for _, object := range objects {
		var line bytes.Buffer
		require.NoError(t, json.Compact(&line, object))
		lines = append(lines, line.String())
	}
	return lines
}

func observed(t *testing.T, r result) contract.ObservationV2 {
	t.Helper()
	require.Equal(t, exitOK, r.status, r.stderr)
	observation, err := validate.Parse[contract.ObservationV2]([]byte(r.stdout))
	require.NoError(t, err)
	return observation
}

func TestObserveReadsFilesAsPeopleSaveThem(t *testing.T) {
	info, nodes := dockerCapture(t, "four-nodes/leader.info"), dockerCapture(t, "four-nodes/leader.nodes")
	want, err := swarmspec.ObserveJSON([]byte(info), []byte(nodes))
	require.NoError(t, err)
	require.NotNil(t, want.ManagerSnapshot)

	var members struct{ Swarm json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(info), &members))
	powerShell := func(text string) string {
		data, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))))
		require.NoError(t, err)
		return string(data)
	}
	lines := objectLines(t, nodes)
	for name, files := range map[string][2]string{
		"API bodies":        {info, nodes},
		"one object a line": {strings.Replace(info, "{", `{"ClientInfo":{"Plugins":[]},`, 1), strings.Join(lines, "\n") + "\n"},
		"appended arrays":   {string(members.Swarm), "[" + strings.Join(lines, "]\n\n[") + "]"},
		"byte order mark":   {"\ufeff" + info, "\ufeff" + strings.Join(lines, "\r\n")},
		"UTF-16":            {powerShell(info), powerShell(nodes)},
		"an odd node":       {info, strings.Replace(nodes, `"CreatedAt": "`, `"CreatedAt": "about `, 1)},
	} {
		r := tool(t, files[1], "observe", "--info", save(t, "info", files[0]), "--nodes", "-", "--session", "s", "--sequence", "2", "--observed-at", "3")
		assert.Equal(t, want.Stamped("s", 2, 3), observed(t, r), name)
		assert.Empty(t, r.stderr, name)
	}
}

func TestObserveSaysWhyItKnowsLess(t *testing.T) {
	info := savedCapture(t, "four-nodes/follower.info")
	for nodes, why := range map[string]string{
		"\n": "is empty",
		dockerCapture(t, "quorum-lost/1-manager.nodes-500"): "does not have a leader",
		dockerCapture(t, "single-manager/manager.nodes"):    "does not list this node",
	} {
		r := tool(t, nodes, "observe", "--info", info, "--nodes", "-")
		assert.Nil(t, observed(t, r).ManagerSnapshot)
		assert.Contains(t, r.stderr, why)
	}
	assert.Contains(t, tool(t, "", "observe", "--info", info).stderr, "--nodes was not given")
	assert.Contains(t, tool(t, "{}", "observe", "--info", "-").stderr, "no member Swarm")

	const noDaemon = `{"Swarm":{"LocalNodeState":""},"ServerErrors":["Cannot connect to the Docker daemon"]}`
	assert.Equal(t, contract.UnknownReasonDockerUnavailable, observed(t, tool(t, noDaemon, "observe", "--info", "-")).Reason)
	const silent = `{"ID":"","ServerVersion":"","Swarm":{"LocalNodeState":""},"ClientInfo":{"Version":"28.5.2"}}`
	assert.Equal(t, contract.UnknownReasonDockerUnavailable, observed(t, tool(t, silent, "observe", "--info", "-")).Reason)
	refused := strings.Replace(silent, "{", `{"ServerErrors":["client version 1.24 is too old"],`, 1)
	assert.Equal(t, contract.UnknownReasonQueryFailed, observed(t, tool(t, refused, "observe", "--info", "-")).Reason)
	r := tool(t, "", "observe", "--docker", "unix://"+filepath.Join(t.TempDir(), "none"))
	assert.Equal(t, contract.UnknownReasonDockerUnavailable, observed(t, r).Reason)
	assert.Contains(t, r.stderr, "failed to connect")
}

func TestWrongDockerFilesNameTheRightCommand(t *testing.T) {
	info, service := savedCapture(t, "four-nodes/leader.info"), savedCapture(t, "scaled-to-zero/stopped.service")
	asInfo, asNodes := []string{"observe", "--info", "-"}, []string{"observe", "--info", info, "--nodes", "-"}
	asService := []string{"prove", "--stopped", "--service", "-", "--tasks", save(t, "tasks", "[]")}
	asTasks := []string{"prove", "--stopped", "--service", service, "--tasks", "-"}
	for _, c := range []struct {
		args                  []string
		input, cause, command string
	}{
		{asNodes, `{"Availability":"Active","Hostname":"node1","ID":"a","ManagerStatus":"Leader","Status":"Ready"}`, "lacks each node's platform", nodesCommand},
		{asNodes, "ID   HOSTNAME   STATUS\n", "is not JSON", nodesCommand},
		{asNodes, "[\n{},\n{\"ID\":", "line 3", nodesCommand},
		{asNodes, "[{}", "is not JSON", nodesCommand},
		{asNodes, "[{}]]", "is not JSON", nodesCommand},
		{asNodes, "[null]", "not an object", nodesCommand},
		{asNodes, strings.Repeat("{}\n", contract.MaxArrayLength+1), "more than 20000", nodesCommand},
		{asNodes, dockerCapture(t, "four-nodes/leader.info"), "describes an engine", nodesCommand},
		{asInfo, "json\n", "is not JSON", infoCommand}, // what an old client prints for --format json
		{asInfo, "", "is empty", infoCommand},
		{asInfo, dockerCapture(t, "four-nodes/leader.nodes"), "more than one object", infoCommand},
		{asInfo, dockerCapture(t, "single-manager/manager.nodes"), "not an engine", infoCommand},
		{asService, "[]", "has no object", serviceCommand},
		{asService, `{"ID":"a","Mode":"replicated","Replicas":"0/0"}`, "not an inspected service", serviceCommand},
		{asService, `{"Spec":{},"Version":7}`, "not an inspected service", serviceCommand},
		{asTasks, "", "is empty", tasksCommand},
		{asTasks, dockerCapture(t, "errors/tasks-of-missing-service-404"), "not found", tasksCommand},
		{asTasks, `{"CurrentState":"Running 2 minutes ago","DesiredState":"Running","ID":"a"}`, "not an inspected task", tasksCommand},
	} {
		r := tool(t, c.input, c.args...)
		assert.Equal(t, result{exitInvalid, "", r.stderr}, r, c.cause)
		assert.Contains(t, r.stderr, c.cause)
		assert.Contains(t, r.stderr, c.command)
	}
	r := tool(t, `{"Swarm":{"LocalNodeState":"active","NodeID":"a b"}}`, asInfo...)
	assert.Equal(t, exitInvalid, r.status)
	assert.Contains(t, r.stderr, "$.localSwarmNodeId")
}

func TestWrongDockerCalls(t *testing.T) {
	host := "unix://" + filepath.Join(t.TempDir(), "none")
	for call, cause := range map[string]string{
		"observe":                                           "either --info",
		"observe --nodes - --docker HOST":                   "either --info",
		"observe --info - --nodes -":                        "only once",
		"observe --info - --sequence 0":                     "$.observationSequence",
		"observe --info missing.json":                       "missing.json",
		"observe --docker docker.sock":                      "unix://",
		"compile":                                           "either --resolved",
		"compile --resolved a --pull":                       "either --resolved",
		"compile --resolved -":                              "only once",
		"prove --service a --tasks b":                       "either --options or --stopped",
		"prove --stopped --service a":                       "either --tasks or --docker",
		"prove --options - --service a --tasks b --wait 1s": "--wait",
		"prove --stopped --service a --docker HOST":         "failed to connect",
	} {
		args := strings.Fields(call)
		if last := len(args) - 1; args[last] == "HOST" {
			args[last] = host
		}
		r := tool(t, "", args...)
		assert.Equal(t, result{exitMisuse, "", r.stderr}, r, call)
		assert.Contains(t, r.stderr, cause, call)
	}
}

const webDescriptor = `{"name":"web","image":"app:1","labels":{},"networks":["net"],"networkAlias":"","secrets":[],"ports":[],"args":["a&b"]}`

func TestCompileFromFiles(t *testing.T) {
	resolved := save(t, "names.json", "\ufeff"+`{"image":{"repoTags":["app:1"]},"networks":{"net":"id"}}`)
	r := tool(t, webDescriptor, "compile", "--resolved", resolved)
	require.Equal(t, exitOK, r.status, r.stderr)
	assert.JSONEq(t, `{"Name":"web","Labels":{},"Mode":{},
		"TaskTemplate":{"ContainerSpec":{"Image":"app:1","Args":["a&b"]},"Networks":[{"Target":"id"}],"ForceUpdate":0}}`, r.stdout)

	r = tool(t, strings.NewReplacer(`"web"`, "7", `"net"`, `"ne"`).Replace(webDescriptor), "compile", "--resolved", resolved)
	assert.Equal(t, result{exitInvalid, "", "standard input: $.name: must be a string (type)\n" +
		"standard input: $.networks[0]: must name a network of the swarm (consistency)\n"}, r)

	for wrong, cause := range map[string]string{webDescriptor: `"name"`, "{}{}": "more follows", "\n": "it is empty", "{\n\"networks\":{},\n}": "line 3"} {
		r = tool(t, wrong, "compile", save(t, "web.json", webDescriptor), "--resolved", "-")
		assert.Equal(t, exitInvalid, r.status)
		assert.Contains(t, r.stderr, "standard input is not an object of image")
		assert.Contains(t, r.stderr, cause)
	}
}

func TestCompileRunsTheImageThatWasAskedFor(t *testing.T) {
	pinned := "app@sha256:" + strings.Repeat("a", 64)
	resolved := save(t, "names.json", `{"image":{"repoTags":["app:latest"],"repoDigests":["`+pinned+`"]},"networks":{"net":"id"}}`)
	r := tool(t, strings.Replace(webDescriptor, "app:1", pinned, 1), "compile", "--resolved", resolved)
	assert.Contains(t, r.stdout, `"Image": "`+pinned+`"`)
	r = tool(t, webDescriptor, "compile", "--resolved", resolved)
	assert.Equal(t, result{exitInvalid, "", r.stderr}, r)
	assert.Contains(t, r.stderr, "$.image")
}

func TestCompileRefusesWhatCannotDoWhatWasMeant(t *testing.T) {
	resolved := save(t, "names.json", `{"image":{"repoTags":["app:1"]},"networks":{"net":"id"},"secrets":{"key":"S1"}}`)
	for members, want := range map[string]string{
		`"secrets":[{"secret":"key","file":{"name":"key","mode":400}}]`:          `\$\.secrets\[0\]\.file\.mode: .*write 256`,
		`"secrets":[],"healthcheck":{"test":["CMD-SHELL","test","-e","/ready"]}`: `\$\.healthcheck\.test\[2\]: .*only the first string`,
		`"secrets":[],"placement":{"constraints":["zone==east"]}`:                `\$\.placement\.constraints\[0\]: .*node\.labels\.zone`,
	} {
		r := tool(t, strings.Replace(webDescriptor, `"secrets":[]`, members, 1), "compile", "--resolved", resolved)
		assert.Equal(t, result{exitInvalid, "", r.stderr}, r)
		assert.Regexp(t, "^standard input: "+want+".*\n$", r.stderr)
	}
}

type provenOutput struct {
	Outcome string
	Proof   *swarmspec.JobProof
	Reasons []string
}

func proven(t *testing.T, r result, status int) (output provenOutput) {
	t.Helper()
	require.Equal(t, status, r.status, r.stderr)
	require.NoError(t, json.Unmarshal([]byte(r.stdout), &output))
	return output
}

func TestProveFromFiles(t *testing.T) {
	const options = `{"expectedServiceVersionIndex":38,"expectedJobIterationIndex":0,
		"expectedImageReference":"registry.test:5000/lab/busybox@sha256:7f1913e7052d71a9632e7149654bf09f5ae110b839d45bbaa7e7acb902badb47",
		"expectedArgs":["sh","-c","echo x >>/host/ok"],"expectedWritableBindMounts":[{"hostFsPath":"/run/node/host","containerFsPath":"/host"}],
		"expectedPlacementConstraints":[],"requiredServiceLabels":{},"expectedTargetNodeIds":
		["9cesml855eounlzi1fodil5fo","hfqs9cfv0o9gzldjrzphzh88r","qh7kxcgbohq6lbtefbh0mbxm0","ykyq9fbs0kbwrdx4wj193ccho"]}`
	prove := func(options, scene string, flags ...string) result {
		service := save(t, "service", "["+dockerCapture(t, scene+".service")+"]") // as docker service inspect prints it
		tasks := save(t, "tasks", strings.Join(objectLines(t, dockerCapture(t, scene+".tasks")), "\n"))
		return tool(t, options, append([]string{"prove", "--service", service, "--tasks", tasks}, flags...)...)
	}
	done := proven(t, prove(options, "job-succeeded/1-at-once", "--options", "-"), exitOK)
	assert.Equal(t, "proven", done.Outcome)
	assert.Len(t, done.Proof.Tasks, 4)
	early := proven(t, prove(options, "job-succeeded/0-just-created", "--options", "-"), exitInvalid)
	assert.Equal(t, provenOutput{"pending", nil, early.Reasons}, early)
	assert.Len(t, early.Reasons, 4)
	assert.Equal(t, "failed", proven(t, prove(options, "job-failed/0-fails-last", "--options", "-"), exitInvalid).Outcome)
	r := prove(strings.Replace(options, "@sha256:", ":", 1), "job-succeeded/1-at-once", "--options", "-")
	assert.Equal(t, result{exitInvalid, "", r.stderr}, r)
	assert.Contains(t, r.stderr, "$.expectedImageReference")

	assert.Equal(t, provenOutput{Outcome: "proven"}, proven(t, prove("", "scaled-to-zero-with-history/1-after", "--stopped"), exitOK))
	assert.Contains(t, proven(t, prove("", "scaled-to-zero-node-down/4-node-removed", "--stopped"), exitInvalid).Reasons[0], "orphaned")
	r = tool(t, "", "prove", "--stopped", "--service", savedCapture(t, "scaled-to-zero/stopped.service"), "--tasks", savedCapture(t, "job-running/0-running.tasks"))
	assert.Equal(t, result{exitInvalid, "", r.stderr}, r)
	assert.Contains(t, r.stderr, "another service's")
	evicted := proven(t, prove("", "evicted/running", "--stopped"), exitInvalid)
	assert.Equal(t, "pending", evicted.Outcome)
	assert.Contains(t, evicted.Reasons[0], "may still run")
}

func TestLiveDockerCommands(t *testing.T) {
	lab := labtest.Open(t)
	assert.EqualValues(t, labtest.Nodes, observed(t, tool(t, "", "observe", "--docker", lab.Host(2))).ManagerSnapshot.NodeCount)
	assert.Equal(t, lab.NodeID(4), observed(t, tool(t, "", "observe", "--docker", lab.Host(4))).LocalSwarmNodeID)

	d := swarmspec.Descriptor{Name: "web", Image: lab.V2.Tag, MutableImageReference: lab.V2.Tag}
	r := tool(t, jsonOf(t, d), "compile", "--docker", lab.Host(3), "--pull")
	require.Equal(t, exitOK, r.status, r.stderr)
	assert.Contains(t, r.stdout, lab.V2.Tag)
	d.Name, d.Networks = "a.b", []string{"missing"}
	r = tool(t, jsonOf(t, d), "compile", "--docker", lab.Host(3))
	assert.Equal(t, exitInvalid, r.status)
	for _, path := range []string{"$.name", "$.mutableImageReference", "$.networks[0]"} {
		assert.Contains(t, r.stderr, path)
	}

	e, err := engine.New(engine.Config{}, client.WithHost(lab.Host(1)))
	require.NoError(t, err)
	job, err := e.Create(t.Context(), swarmspec.Descriptor{
		Name: "job", Image: lab.V1.Tag, ImmutableImageReference: lab.V1.Digest, Args: []string{"true"},
		Mode: swarmspec.NewGlobalJobMode(), RestartPolicy: &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone},
	}, engine.CreateOptions{})
	require.NoError(t, err)
	prove := func(stdin string, flags ...string) result {
		return tool(t, stdin, append([]string{"prove", "--docker", lab.Host(1)}, flags...)...)
	}
	all, three := jsonOf(t, job.ProofOptions(lab.TargetSet(1, 1, 2, 3, 4))), jsonOf(t, job.ProofOptions(lab.TargetSet(1, 1, 2, 3)))
	assert.Len(t, proven(t, prove(all, "--options", "-", "--service", "job", "--wait", "2m"), exitOK).Proof.Tasks, 4)
	assert.Contains(t, proven(t, prove(three, "--options", "-", "--service", "job"), exitInvalid).Reasons[0], lab.NodeID(4))
	assert.Equal(t, exitMisuse, prove(all, "--options", "-", "--service", job.ID[:12]).status)

	_, err = e.Create(t.Context(), swarmspec.Descriptor{Name: "idle", Image: lab.V1.Tag, Mode: swarmspec.NewReplicatedMode(0)}, engine.CreateOptions{})
	require.NoError(t, err)
	assert.Equal(t, "proven", proven(t, prove("", "--stopped", "--service", "idle"), exitOK).Outcome)
}
