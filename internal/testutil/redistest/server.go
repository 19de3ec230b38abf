package redistest

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
)

const (
	host = "127.0.0.1"

	// startAttempts allows for another process taking a port between the
	// moment it was found free and the moment the server binds it.
	startAttempts = 5
)

// Server is one Redis process. Call Kill and Restart from the test's goroutine.
type Server struct {
	tb      testing.TB
	program string
	args    []string
	port    string
	busPort string
	process *process
}

// Start runs a server that saves nothing to disk, and returns once it accepts
// commands. The args are further arguments, such as "--appendonly", "yes"; they
// override every default but the address and the logging.
func Start(tb testing.TB, args ...string) *Server {
	tb.Helper()
	return start(tb, false, args)
}

func start(tb testing.TB, clustered bool, args []string) *Server {
	tb.Helper()
	s := &Server{tb: tb, program: findProgram(tb)}
	defaults := []string{"--dir", tb.TempDir(), "--save", "", "--appendonly", "no"}
	tb.Cleanup(s.Kill)

	var err error
	for range startAttempts {
		s.port = freePort(tb)
		s.args = slices.Concat(defaults, args,
			[]string{"--bind", host, "--port", s.port, "--logfile", "", "--loglevel", "notice"})
		if clustered {
			s.busPort = freePort(tb)
			s.args = append(s.args, "--cluster-enabled", "yes", "--cluster-port", s.busPort)
		}
		if s.process, err = launch(s.program, s.args); err == nil {
			return s
		}
	}
	tb.Fatalf("redistest: %v", err)
	return nil
}

// Addr returns the server's host and port.
func (s *Server) Addr() string { return net.JoinHostPort(host, s.port) }

// Client returns a new client of the server, which is closed when the test ends.
func (s *Server) Client() *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: s.Addr()})
	s.tb.Cleanup(func() { _ = client.Close() })
	return client
}

// Kill ends the server with SIGKILL and waits until it is gone. It does nothing
// to a server that is not running.
func (s *Server) Kill() {
	if s.process != nil {
		s.process.kill()
		s.process = nil
	}
}

// Restart kills the server if it is running, and starts it again with the same
// port, folder and arguments.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Kill()
	var err error
	if s.process, err = launch(s.program, s.args); err != nil {
		s.tb.Fatalf("redistest: restart: %v", err)
	}
}

func findProgram(tb testing.TB) string {
	tb.Helper()
	name := cmp.Or(os.Getenv("SWARMPACT_REDIS_SERVER"), "redis-server")
	path, err := exec.LookPath(name)
	if err != nil {
		if os.Getenv("SWARMPACT_REQUIRE_SERVICES") == "1" {
			tb.Fatalf("SWARMPACT_REQUIRE_SERVICES is 1 and this test needs %s: %v", name, err)
		}
		tb.Skipf("this test needs %s; install it, or name another program in SWARMPACT_REDIS_SERVER: %v", name, err)
	}
	return path
}

func freePort(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		tb.Fatalf("redistest: find a free port: %v", err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
