package host_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/agent/host"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

// No test of this package can find the real apt-get, systemctl or systemd-run.
func TestMain(m *testing.M) {
	if os.Setenv("PATH", "/nonexistent") == nil {
		m.Run()
	}
}

// machine is a node whose PATH has only stand-ins and a few harmless tools.
type machine struct {
	t        *testing.T
	stateDir string
	server   *controllertest.Server
	node     *controllertest.Node
	agent    *agent.Agent // the latest
	handlers map[contract.NodeActionName]agent.ActionFunc
}

// untilTold is a stand-in's wait for the file proceed, or for its directory to go.
const untilTold = `until [ -e proceed ] || [ ! -e calls ]; do /bin/sleep 0.02; done; `

func newMachine(t *testing.T, standIns map[string]string) *machine {
	dir := t.TempDir()
	t.Cleanup(func() { endStandIns(t, dir) })
	t.Chdir(dir)
	t.Setenv("PATH", dir)
	t.Setenv("TMPDIR", dir)
	t.Setenv("INVOCATION_ID", "")
	for _, tool := range []string{"sh", "cat", "grep", "mktemp", "rm"} {
		require.NoError(t, os.Symlink("/bin/"+tool, tool))
	}
	require.NoError(t, os.Symlink("/bin/true", "sleep"))
	for name, script := range standIns {
		require.NoError(t, os.WriteFile(name, fmt.Appendf(nil, "#!/bin/sh\nfor last; do :; done\necho %s $last >>calls\n%s\n", name, script), 0o700))
	}
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1})
	m := &machine{
		t: t, stateDir: filepath.Join(dir, "it's $state"), node: fleet.Nodes()[0], server: controllertest.NewServer(fleet, controllertest.ServerConfig{}),
		handlers: map[contract.NodeActionName]agent.ActionFunc{"systemUpgrade": host.AptUpgrade, "reboot": host.Reboot},
	}
	t.Cleanup(m.server.Close)
	return m
}

// endStandIns waits until no process is left that could write into dir while it is being removed.
func endStandIns(t *testing.T, dir string) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, "proceed"), nil, 0o600))
	require.Eventually(t, func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		return !slices.ContainsFunc(links, func(link string) bool {
			cwd, _ := os.Readlink(link)
			return cwd == dir
		})
	}, time.Minute, 20*time.Millisecond)
}

// start runs an agent, and returns what SIGTERM does.
func (m *machine) start(bootID string) (terminate func()) {
	a, err := agent.New(agent.Config{
		Client:  agent.ClientConfig{URL: m.server.URL, NodeID: m.node.NodeID, Token: m.node.Token},
		Sample:  func(context.Context) (contract.NodeMetricsSample, error) { return contract.NodeMetricsSample{}, nil },
		Actions: m.handlers, StateDir: m.stateDir, BootID: bootID, SampleInterval: 50 * time.Millisecond,
	})
	require.NoError(m.t, err)
	m.agent = a
	var process sync.WaitGroup
	process.Go(func() { assert.NoError(m.t, a.Run(m.t.Context())) })
	m.t.Cleanup(process.Wait)
	return func() {
		ctx, cancel := context.WithTimeout(m.t.Context(), time.Minute)
		defer cancel()
		require.NoError(m.t, a.Shutdown(ctx))
	}
}

func (m *machine) enqueue(name contract.NodeActionName, drainFirst bool) {
	_, err := m.server.Controller.Enqueue(m.t.Context(), m.node.Identity, name, controller.EnqueueOptions{DrainFirst: drainFirst})
	require.NoError(m.t, err)
}

// results waits until the controller has n results.
func (m *machine) results(n int) (lines []string) {
	require.Eventually(m.t, func() bool {
		actions, err := m.server.Controller.Actions(m.t.Context(), m.node.Identity)
		assert.NoError(m.t, err)
		lines = nil
		for _, a := range actions {
			if a.FinishedAt != nil {
				lines = append(lines, fmt.Sprintf("%s: %s", a.Status, a.ResultText))
			}
		}
		return len(lines) >= n
	}, time.Minute, 20*time.Millisecond)
	return lines
}

func (m *machine) calls() string {
	calls, _ := os.ReadFile("calls") // there is none before the first call
	return string(calls)
}

func (m *machine) waitForCall(call string) {
	require.Eventually(m.t, func() bool { return strings.Contains(m.calls(), call) }, time.Minute, 20*time.Millisecond)
}

// waitForExit returns when a detached command has left its exit status.
func (m *machine) waitForExit() {
	require.Eventually(m.t, func() bool {
		files, _ := filepath.Glob(filepath.Join(m.stateDir, "*.status"))
		return slices.ContainsFunc(files, func(file string) bool {
			status, _ := os.ReadFile(file)
			return bytes.ContainsAny(status, "0123456789")
		})
	}, time.Minute, 20*time.Millisecond)
}

// The stand-ins' messages and statuses are those of apt's source.
func TestUpgrade(t *testing.T) {
	const locked = `{ [ "$LANGUAGE" = C ] && echo "E: Could not get lock /var/lib/lock. It is held by process 7" >&2; exit 100; }`
	for name, tt := range map[string]struct{ aptGet, want, calls string }{
		"plain": {
			`echo $last $DEBIAN_FRONTEND; [ $last = update ] || [ -n "$NEEDRESTART_SUSPEND" ] || echo restarting services`,
			"succeeded: update noninteractive\nupgrade noninteractive\n", "update upgrade",
		},
		"the mirror is down": {
			`case "$*" in *APT::Update::Error-Mode=any*) echo "E: Failed to fetch" >&2; exit 100;; esac; echo "W: Failed to fetch" >&2`,
			"failed: E: Failed to fetch\nexit status 100", "update",
		},
		"each lock is held briefly": {
			`[ -e $last.tried ] || { : >$last.tried; ` + locked + `; }`,
			"succeeded: ", "update update upgrade upgrade",
		},
		"a lock stays held": {
			locked,
			"failed: E: Could not get lock /var/lib/lock. It is held by process 7\nexit status 100", strings.TrimSpace(strings.Repeat("update ", 300)),
		},
		"a package fails": {
			`[ $last = update ] || { echo "E: Sub-process /usr/bin/dpkg returned an error code (1)" >&2; exit 100; }`,
			"failed: E: Sub-process /usr/bin/dpkg returned an error code (1)\nexit status 100", "update upgrade",
		},
		"a package starts a daemon": {
			`[ $last = update ] || { ` + untilTold + `} &`,
			"succeeded: ", "update upgrade",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, map[string]string{"apt-get": tt.aptGet})
			m.enqueue("systemUpgrade", false)
			m.start("boot-1")
			assert.Equal(t, []string{tt.want}, m.results(1))
			assert.Equal(t, tt.calls, strings.Join(strings.Fields(strings.ReplaceAll(m.calls(), "apt-get", "")), " "))
		})
	}
}

// The stand-in goes on only once the agent has stopped, as "systemctl restart" in a package's script does.
func TestUpgradeRestartsTheAgentAndThenTheMachineReboots(t *testing.T) {
	m := newMachine(t, map[string]string{
		"apt-get":     `[ $last = update ] || { ` + untilTold + `echo upgraded; }`,
		"systemd-run": `[ "$1" = --scope ] && exec $last`,
		"docker":      `[ -e drained ] || { echo 4f2a; : >drained; }`,
		"systemctl":   ``,
	})
	t.Setenv("INVOCATION_ID", "a unit's")
	m.enqueue("systemUpgrade", false)
	m.enqueue("reboot", true)
	m.enqueue("systemUpgrade", false)

	terminate := m.start("boot-1")
	m.waitForCall("apt-get upgrade")
	terminate()
	terminate = m.start("boot-1")
	time.Sleep(300 * time.Millisecond)
	require.NotContains(t, m.calls(), "docker", "the reboot waits for the upgrade")
	require.NoError(t, os.WriteFile("proceed", nil, 0o600))
	m.waitForCall("systemctl reboot")
	time.Sleep(300 * time.Millisecond)
	terminate()
	require.Equal(t, []string{"succeeded: upgraded\n"}, m.results(1))

	m.start("boot-2")
	assert.Equal(t, []string{"succeeded: upgraded\n", "succeeded: rebooted", "succeeded: upgraded\n"}, m.results(3))
	scope := ""
	if os.Geteuid() == 0 {
		scope = "systemd-run sh\n"
	}
	upgrade, drain := scope+"apt-get update\napt-get upgrade\n", "docker label=com.docker.swarm.task.id\n"
	assert.Equal(t, upgrade+drain+drain+scope+"systemctl reboot\n"+upgrade, m.calls())
}

func TestRetireWaitsForTheUpgrade(t *testing.T) {
	m := newMachine(t, map[string]string{"apt-get": untilTold})
	m.enqueue("systemUpgrade", false)
	m.start("boot-1")
	m.waitForCall("apt-get")
	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, m.agent.Retire(impatient), context.DeadlineExceeded)
	require.NoError(t, os.WriteFile("proceed", nil, 0o600))
	require.NoError(t, m.agent.Retire(t.Context()))
	assert.Equal(t, []string{"succeeded: "}, m.results(1))
}

func TestReboot(t *testing.T) {
	for name, tt := range map[string]struct{ systemctl, nextBoot, want string }{
		"denied":                   {"echo denied; exit 1", "", "failed: denied\nexit status 1"},
		"only the agent restarts":  {"", "boot-1", "failed: the agent restarted, but the machine did not"},
		"it kills its own command": {"kill $$", "boot-2", "succeeded: rebooted"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, map[string]string{"systemctl": tt.systemctl})
			m.enqueue("reboot", false)
			terminate := m.start("boot-1")
			if m.waitForCall("systemctl"); tt.nextBoot != "" {
				m.waitForExit()
				time.Sleep(300 * time.Millisecond)
				terminate()
				m.start(tt.nextBoot)
			}
			assert.Equal(t, []string{tt.want}, m.results(1))
			assert.Equal(t, "systemctl reboot\n", m.calls())
		})
	}
}

func TestAgentRestartsWhileTheRebootCommandRuns(t *testing.T) {
	m := newMachine(t, map[string]string{"systemctl": untilTold, "apt-get": ""})
	m.enqueue("reboot", false)
	m.enqueue("systemUpgrade", false)
	terminate := m.start("boot-1")
	m.waitForCall("systemctl")
	terminate()
	terminate = m.start("boot-1")
	time.Sleep(500 * time.Millisecond)
	terminate()
	require.Equal(t, "systemctl reboot\n", m.calls(), "no upgrade starts on a machine that is about to go down")
	m.start("boot-2")
	assert.Equal(t, []string{"succeeded: rebooted", "succeeded: "}, m.results(2))
}

func TestRebootIsDeniedWhileNoAgentRuns(t *testing.T) {
	m := newMachine(t, map[string]string{"systemctl": untilTold + "echo denied; exit 1"})
	m.enqueue("reboot", false)
	terminate := m.start("boot-1")
	m.waitForCall("systemctl")
	terminate()
	require.NoError(t, os.WriteFile("proceed", nil, 0o600))
	m.waitForExit()
	m.start("boot-1")
	assert.Equal(t, []string{"failed: denied\nthe agent restarted, but the machine did not"}, m.results(1))
}

func TestNoRebootWithoutADrain(t *testing.T) {
	for want, docker := range map[string]string{"no daemon": "echo no daemon >&2; exit 1", "deadline": "echo 4f2a"} {
		m := newMachine(t, map[string]string{"docker": docker, "systemctl": ""})
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
			defer cancel()
			_, err := host.Reboot(ctx, contract.NodeAction{Payload: &contract.NodeActionPayload{DrainFirst: new(true)}})
			assert.ErrorContains(t, err, want)
		})
		assert.NotContains(t, m.calls(), "systemctl")
	}
}

func TestHandlersNeedAStateDir(t *testing.T) {
	m := newMachine(t, map[string]string{"apt-get": "", "systemctl": ""})
	m.stateDir = ""
	m.enqueue("systemUpgrade", false)
	m.enqueue("reboot", false)
	m.start("")
	for _, result := range m.results(2) {
		assert.Regexp(t, "^failed: .*StateDir", result)
	}
	assert.Empty(t, m.calls())
}

func TestDetachedCommand(t *testing.T) {
	for name, tt := range map[string]struct {
		command []string
		want    string
	}{
		"arguments stay text": {[]string{"sh", "-c", `printf '[%s]' "$@"`, "sh", "it's", "$HOME `a`", "a\nb", ""}, "^succeeded: \\[it's]\\[\\$HOME `a`]\\[a\nb]\\[]$"},
		"not found":           {[]string{"absent"}, `(?s)^failed: .*absent.*exit status 127$`},
		"its shell is killed": {[]string{"sh", "-c", "echo half; kill -KILL $PPID"}, `^failed: half\ninterrupted: `},
		"its status has room": {[]string{"sh", "-c", `test -s ./*/*.status`}, `^succeeded: $`}, // in case it fills the disk
		"long output":         {[]string{"sh", "-c", `printf 'first%3000000slast' ''`}, `^succeeded: first +\n\[…]\n +last$`},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, nil)
			m.handlers["systemUpgrade"] = func(ctx context.Context, _ contract.NodeAction) (string, error) {
				return "", agent.Detach(ctx, tt.command[0], tt.command[1:]...)
			}
			m.enqueue("systemUpgrade", false)
			terminate := m.start("boot-1")
			assert.Regexp(t, tt.want, m.results(1)[0])
			terminate()
			files, err := os.ReadDir(m.stateDir)
			require.NoError(t, err)
			assert.Len(t, files, 1, "only the journal stays")
		})
	}
}
