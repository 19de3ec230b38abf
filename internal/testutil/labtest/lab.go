// Package labtest gives tests the private four-node swarm that .ci/swarm-lab starts. It knows the lab by
// the variables which that prints, and by nothing else, so a test never reaches another engine:
//
//	eval "$(.ci/swarm-lab up /tmp/lab)"
//	go test -run '^TestLive' ./...
//	.ci/swarm-lab down /tmp/lab
//
// Nodes count from 1. The first three are managers, and the fourth is a worker.
package labtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"
)

const (
	// Nodes is the number of nodes.
	Nodes = 4

	// Managers is the number of managers, which come first.
	Managers = 3

	// HostPath is a folder on every node for bind mounts. [Lab.HostDir] is the same folder from outside.
	HostPath = "/run/node/host"
)

// Image is one image of the lab's registry: a busybox without an entrypoint, whose /version holds its tag.
type Image struct {
	Tag    string // repository:tag
	Digest string // repository@sha256:…
}

// Lab is the swarm, held by one test.
type Lab struct {
	// V1 and V2 are two images of one repository. Only node 1 is sure to have them.
	V1, V2 Image

	// PrivateRegistry serves the same images as the lab's other registry, but asks for Username and Password.
	PrivateRegistry, Username, Password string

	tb          testing.TB
	dir, script string
	hosts       [Nodes]string
	clients     [Nodes]*client.Client
	ids         [Nodes]string
	clusterID   string
}

// Open returns the lab with four healthy nodes and nothing deployed, and restores that when the test ends.
// It waits for any other test that holds the lab. Without the lab's variables it skips the test, or fails
// it when SWARMPACT_REQUIRE_SERVICES is 1.
func Open(tb testing.TB) *Lab {
	tb.Helper()
	variable := func(name string) string {
		tb.Helper()
		value := os.Getenv("SWARM_LAB_" + name)
		if value == "" {
			stop := tb.Skipf
			if os.Getenv("SWARMPACT_REQUIRE_SERVICES") == "1" {
				stop = tb.Fatalf
			}
			stop(`this test needs a Docker Swarm, and SWARM_LAB_%s is not set; as root, run: eval "$(.ci/swarm-lab up /tmp/lab)"`, name)
		}
		return value
	}
	l := &Lab{
		tb:              tb,
		dir:             variable("DIR"),
		script:          variable("SCRIPT"),
		V1:              Image{variable("IMAGE_V1_TAG"), variable("IMAGE_V1_DIGEST")},
		V2:              Image{variable("IMAGE_V2_TAG"), variable("IMAGE_V2_DIGEST")},
		PrivateRegistry: variable("PRIVATE_REGISTRY"),
		Username:        variable("PRIVATE_USERNAME"),
		Password:        variable("PRIVATE_PASSWORD"),
	}
	for i := range Nodes {
		l.hosts[i] = variable("DOCKER_HOST_" + strconv.Itoa(i+1))
		docker, err := client.New(client.WithHost(l.hosts[i]))
		require.NoError(tb, err)
		tb.Cleanup(func() { docker.Close() })
		l.clients[i] = docker
	}
	held, err := os.Open(filepath.Join(l.dir, "lab-id"))
	require.NoError(tb, err, "the lab that SWARM_LAB_DIR names is not up")
	tb.Cleanup(func() { held.Close() })
	require.NoError(tb, lock(held))

	l.restore()
	tb.Cleanup(l.restore)
	return l
}

// Host returns the address of a node's engine, as unix://….
func (l *Lab) Host(node int) string { return l.hosts[node-1] }

// Client returns a client of a node's engine.
func (l *Lab) Client(node int) *client.Client { return l.clients[node-1] }

// NodeID returns a node's id in the swarm.
func (l *Lab) NodeID(node int) string { return l.ids[node-1] }

// HostDir returns where a node's [HostPath] is on this machine. It is empty when a test begins.
func (l *Lab) HostDir(node int) string { return filepath.Join(l.nodeDir(node), "host") }

func (l *Lab) nodeDir(node int) string { return filepath.Join(l.dir, "node"+strconv.Itoa(node)) }

// NewImage publishes an image that only node 1 has. Use it to test a pull: a node that already has an image, under
// any name, can pull it by digest without logging in.
func (l *Lab) NewImage() Image {
	l.tb.Helper()
	tag := rand.Text()
	push := exec.CommandContext(l.tb.Context(), l.script, "push-image", l.dir, tag)
	push.Stderr = l.tb.Output()
	output, err := push.Output()
	require.NoError(l.tb, err)
	reference := strings.TrimSpace(string(output))
	repository, _, _ := strings.Cut(reference, "@")
	return Image{Tag: repository + ":" + tag, Digest: reference}
}

// Private returns the image's references in the private registry.
func (l *Lab) Private(image Image) Image {
	move := func(reference string) string {
		_, name, _ := strings.Cut(reference, "/")
		return l.PrivateRegistry + "/" + name
	}
	return Image{Tag: move(image.Tag), Digest: move(image.Digest)}
}

// StopNode cuts a node's power: its daemon and its containers die.
func (l *Lab) StopNode(node int) { l.run("stop-node", node) }

// HaltNode shuts a node's daemon down in an orderly way, as a service manager would.
func (l *Lab) HaltNode(node int) { l.run("halt-node", node) }

// StartNode boots a node with the state that it had, unless it runs.
func (l *Lab) StartNode(node int) { l.run("start-node", node) }

// Link plugs a node's cable in, or pulls it. Its containers run on, and its client still reaches it.
func (l *Lab) Link(node int, up bool) {
	l.run("link", node, map[bool]string{true: "up", false: "down"}[up])
}

func (l *Lab) run(command string, node int, more ...string) {
	l.tb.Helper()
	require.NoError(l.tb, l.try(command, node, more...))
}

func (l *Lab) try(command string, node int, more ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	args := append([]string{command, l.dir, strconv.Itoa(node)}, more...)
	if output, err := exec.CommandContext(ctx, l.script, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("swarm-lab %v: %w\n%s", args, err, output)
	}
	return nil
}

// Await calls check until it returns nil, and fails the test with its last error after two minutes. It
// can be used while a test cleans up.
func (l *Lab) Await(what string, check func(ctx context.Context) error) {
	l.tb.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		err := check(ctx)
		cancel()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			l.tb.Fatalf("gave up waiting for %s: %v", what, err)
		}
	}
}
