package agent_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

func TestManualShowsTheTestedRecipe(t *testing.T) {
	page, err := os.ReadFile("../../docs/agent.md")
	require.NoError(t, err)
	code, err := os.ReadFile("example_recipe_test.go")
	require.NoError(t, err)
	recipe := regexp.MustCompile("(?s)```go\n(type machine .*?)```").FindSubmatch(page)
	require.NotNil(t, recipe)
	assert.Contains(t, string(code), string(recipe[1]))
}

// recipeFixture is a node whose PATH has only sh and stand-ins, so nothing real is upgraded or rebooted.
type recipeFixture struct {
	t        *testing.T
	dir      string
	server   *controllertest.Server
	node     *controllertest.Node
	outcomes list[agent.ActionOutcome]
}

func newRecipeFixture(t *testing.T, standIns map[string]string) *recipeFixture {
	f := &recipeFixture{t: t, dir: t.TempDir()}
	f.server, f.node = serveOneNode()
	t.Cleanup(f.server.Close)
	t.Setenv("PATH", f.dir)
	t.Chdir(f.dir)
	require.NoError(t, os.Symlink("/bin/sh", "sh"))
	for name, script := range standIns {
		require.NoError(t, os.WriteFile(name, fmt.Appendf(nil, "#!/bin/sh\necho %s \"$1\" >>calls\n%s\n", name, script), 0o700))
	}
	return f
}

// boot starts an agent process. Its terminate is SIGTERM, and its wait returns when the process has ended.
func (f *recipeFixture) boot(bootID string) (terminate, wait func()) {
	m := machine{marker: filepath.Join(f.dir, "marker"), bootID: bootID}
	a, err := agent.New(agent.Config{
		Client: clientOf(f.server, f.node), Sample: sampleIdle, SampleInterval: 20 * time.Millisecond,
		Actions: m.actions(), OnAction: f.outcomes.add,
	})
	require.NoError(f.t, err)
	terminated, cancel := context.WithCancel(f.t.Context())
	var process sync.WaitGroup
	process.Go(func() { assert.NoError(f.t, m.serve(terminated, a)) })
	f.t.Cleanup(process.Wait)
	return cancel, process.Wait
}

func (f *recipeFixture) enqueue(name contract.NodeActionName, drainFirst bool) {
	_, err := f.server.Controller.Enqueue(f.t.Context(), f.node.Identity, name, controller.EnqueueOptions{DrainFirst: drainFirst})
	require.NoError(f.t, err)
}

// actions returns what the controller has, finished actions first.
func (f *recipeFixture) actions() (lines []string) {
	actions, err := f.server.Controller.Actions(f.t.Context(), f.node.Identity)
	assert.NoError(f.t, err)
	for _, a := range actions {
		lines = append(lines, fmt.Sprintf("%s %s: %s", a.ActionName, a.Status, a.ResultText))
	}
	return lines
}

func (f *recipeFixture) calls() string {
	calls, _ := os.ReadFile("calls") // there is none before the first call
	return string(calls)
}

func (f *recipeFixture) waitForOutcomes(n int) {
	eventually(f.t, "an action's outcome", func() bool { return len(f.outcomes.all()) >= n })
}

func TestRecipeUpgradesThroughSIGTERMAndReboots(t *testing.T) {
	f := newRecipeFixture(t, map[string]string{
		"apt-get":   `[ "$1" = update ] || { until [ -e proceed ]; do /bin/sleep 0.02; done; echo "upgraded $DEBIAN_FRONTEND"; }`,
		"docker":    `[ -e drained ] || { echo 4f2a; : >drained; }`,
		"systemctl": ``,
	})
	f.enqueue("systemUpgrade", false)
	f.enqueue("reboot", true)
	f.enqueue("systemUpgrade", false)
	const upgraded = "systemUpgrade succeeded: upgraded noninteractive\n"

	terminate, wait := f.boot("first")
	eventually(t, "the upgrade", func() bool { return f.calls() == "apt-get update\napt-get -y\n" })
	terminate()
	time.AfterFunc(300*time.Millisecond, func() { assert.NoError(t, os.WriteFile("proceed", nil, 0o600)) })
	wait()
	require.Equal(t, []string{upgraded, "reboot pending: ", "systemUpgrade pending: "}, f.actions())

	terminate, wait = f.boot("first")
	f.waitForOutcomes(2)
	terminate() // by the reboot
	wait()
	require.Equal(t, []string{upgraded, "reboot running: ", "systemUpgrade pending: "}, f.actions())
	assert.Equal(t, "apt-get update\napt-get -y\ndocker ps\ndocker ps\nsystemctl reboot\n", f.calls())
	assert.EqualValues(t, "running", f.outcomes.all()[1].Status, "the hook does not hear of a failure")
	assert.NoError(t, f.outcomes.all()[1].Err)

	f.boot("second")
	f.waitForOutcomes(3)
	assert.Equal(t, []string{upgraded, "reboot succeeded: rebooted", upgraded}, f.actions())
	assert.NoFileExists(t, "marker")
}

func TestRecipeReportsARebootThatDidNotHappen(t *testing.T) {
	for want, systemctl := range map[string]string{
		"reboot failed: denied\nexit status 1":                        "echo denied; exit 1",
		"reboot failed: the agent restarted, but the machine did not": "",
	} {
		t.Run(want, func(t *testing.T) {
			f := newRecipeFixture(t, map[string]string{"systemctl": systemctl})
			f.enqueue("reboot", false)
			terminate, wait := f.boot("first")
			f.waitForOutcomes(1)
			terminate()
			wait()
			f.boot("first")
			eventually(t, "the marker to go", func() bool { _, err := os.Stat("marker"); return err != nil })
			assert.Equal(t, []string{want}, f.actions())
			assert.Equal(t, "systemctl reboot\n", f.calls())
		})
	}
}
