package main

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
)

// The test binary is also the agent.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_AGENT") != "" {
		main()
		return
	}
	m.Run()
}

// site is a directory in which the two programs run. Their PATH has only stand-ins and a few harmless
// tools, and their Docker is a socket that does not exist.
type site struct {
	t     *testing.T
	admin http.Client
}

func newSite(t *testing.T) *site {
	dir := t.TempDir()
	output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(dir, "controller"), "../controller").CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Chdir(dir) // a socket's path must be short
	s := &site{t: t, admin: http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", "state/admin.sock") },
	}}}
	for _, tool := range []string{"sh", "cat", "grep", "mktemp", "rm", "sleep"} {
		require.NoError(t, os.Symlink("/bin/"+tool, tool))
	}
	const untilTold = `until [ -e $0.proceed ] || [ ! -e calls ]; do sleep 0.02; done`
	s.write("apt-get", "#!/bin/sh\ncase \"$*\" in *upgrade) echo upgrade >>calls; "+untilTold+"; echo 3 upgraded; echo upgraded >>calls; esac\n")
	s.write("docker", "#!/bin/sh\necho drain >>calls; "+untilTold+"\n")
	s.write("systemctl", "#!/bin/sh\necho reboot >>calls\n")

	issuer := httptest.NewTLSServer(nil) // its certificate is for 127.0.0.1
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))
	return s
}

func (s *site) write(name, text string) {
	require.NoError(s.t, os.WriteFile(name, []byte(text), 0o700))
}

func (s *site) read(name string) string {
	text, _ := os.ReadFile(name) // empty until it is written
	return string(text)
}

func (s *site) waitFor(name, pattern string, times int) string {
	var found []string
	require.Eventually(s.t, func() bool {
		found = regexp.MustCompile(pattern).FindAllString(s.read(name), -1)
		return len(found) >= times
	}, time.Minute, 10*time.Millisecond, "%s in %s", pattern, name)
	return found[times-1]
}

// start runs a program, and returns a function that signals its process group, as a terminal or a supervisor
// does, and waits for its end.
func (s *site) start(program string, args ...string) func(syscall.Signal) error {
	dir, err := os.Getwd()
	require.NoError(s.t, err)
	log, err := os.OpenFile("log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(s.t, err)
	defer log.Close()
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Env = []string{"BE_THE_AGENT=1", "PATH=" + dir, "TMPDIR=" + dir, "DOCKER_HOST=unix://absent.sock"}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(s.t, cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() })
	return func(signal syscall.Signal) error {
		require.NoError(s.t, syscall.Kill(-cmd.Process.Pid, signal))
		return cmd.Wait()
	}
}

func (s *site) ask(method, path string) []byte {
	request, err := http.NewRequest(method, "http://c"+path, nil)
	require.NoError(s.t, err)
	response, err := s.admin.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, http.StatusOK, response.StatusCode, "%s", body)
	return body
}

// results waits until the controller has n results.
func (s *site) results(n int) (lines []string) {
	for deadline := time.Now().Add(time.Minute); len(lines) < n && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		var actions []contract.NodeAction
		require.NoError(s.t, json.Unmarshal(s.ask("GET", "/nodes/node-1/actions"), &actions))
		lines = nil
		for _, a := range actions {
			if a.FinishedAt != nil {
				lines = append(lines, fmt.Sprintf("%s %s: %s", a.ActionName, a.Status, a.ResultText))
			}
		}
	}
	return lines
}

func TestKillingEitherEndLosesNothingAndRunsNothingTwice(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	s := newSite(t)
	defer func() { t.Log(s.read("log")) }()
	address, starts := "127.0.0.1:0", 0
	startController := func() func(syscall.Signal) error {
		signal := s.start("./controller", "-listen", address, "-state", "state")
		starts++
		address = strings.TrimPrefix(s.waitFor("log", `listening on \S+`, starts), "listening on ")
		return signal
	}
	startAgent := func() func(syscall.Signal) error {
		return s.start(self, "-controller", "https://"+address, "-ca", "cert.pem", "-node", "node-1", "-token-file", "token", "-state", "journal", "-actions")
	}
	kill := func(signal func(syscall.Signal) error) { require.ErrorContains(t, signal(syscall.SIGKILL), "killed") }

	// The enrolment and the queue survive the controller.
	controller := startController()
	s.write("token", string(s.ask("POST", "/nodes/node-1?type=vm")))
	for _, action := range []string{"systemUpgrade", "reboot?drain", "systemUpgrade"} {
		s.ask("POST", "/nodes/node-1/actions/"+action)
	}
	kill(controller)
	controller = startController()

	// Both die during the upgrade. The next agent has its result while no controller runs, and dies too.
	agent := startAgent()
	s.waitFor("calls", "upgrade", 1)
	kill(agent)
	kill(controller)
	agent = startAgent()
	s.write("apt-get.proceed", "")
	s.waitFor("log", "posting an action's status failed", 1)
	kill(agent)

	// The third posts that, and dies inside the handler of the reboot.
	controller, agent = startController(), startAgent()
	s.waitFor("calls", "drain", 1)
	kill(agent)
	s.write("docker.proceed", "")
	agent = startAgent()
	want := []string{
		"systemUpgrade succeeded: 3 upgraded\n",
		"reboot failed: the agent restarted, but the machine did not",
		"systemUpgrade succeeded: 3 upgraded\n",
	}
	require.Equal(t, want, s.results(3))

	// The inventory survives too, and both stop cleanly.
	hostname, err := os.Hostname()
	require.NoError(t, err)
	for deadline := time.Now().Add(time.Minute); !strings.Contains(string(s.ask("GET", "/nodes")), `"hostname"`) && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	require.NoError(t, agent(syscall.SIGTERM))
	kill(controller)
	controller = startController()
	assert.Equal(t, want, s.results(3))
	assert.Contains(t, string(s.ask("GET", "/nodes")), fmt.Sprintf(`"hostname":%q`, hostname))
	require.NoError(t, controller(syscall.SIGTERM))

	assert.Equal(t, "upgrade\nupgraded\ndrain\nupgrade\nupgraded\n", s.read("calls"))
	assert.NotContains(t, s.read("log")+s.read("journal/journal.json")+s.read("state/controller.db"), strings.TrimSpace(s.read("token")))
}

// Package flag takes "-actions false" for -actions and an argument, and ignores the flags after it.
func TestStrayArgumentIsRefused(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-token-file", filepath.Join(t.TempDir(), "absent"), "-actions", "false")
	cmd.Env = []string{"BE_THE_AGENT=1", "PATH=/nonexistent"}
	output, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), `unexpected argument "false"`)
}
