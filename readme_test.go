package swarmpact_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/agent/host"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/boltstore"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func serve(ctx context.Context, port net.Listener) error {
	store, err := boltstore.Open("controller.db", boltstore.Config{}) // or redisstore, for several controllers
	if err != nil {
		return err
	}
	defer store.Close()
	c, err := controller.New(controller.Config{Store: store})
	if err != nil {
		return err
	}
	node := controller.Identity{ClusterID: "prod", NodeID: "node-1"}
	token, err := c.Enroll(ctx, node, controller.EnrollOptions{NodeType: contract.NodeTypeVM})
	if err == nil { // only its hash is stored; copy this file to the node
		err = os.WriteFile("node-1.token", []byte(token.Reveal()), 0o600)
	}
	if err != nil && !errors.Is(err, controller.ErrAlreadyEnrolled) {
		return err
	}
	handler, err := controller.NewHandler(c, controller.HandlerConfig{})
	if err != nil {
		return err
	}
	go func() {
		for set, err := range c.Watch(ctx, "prod") { // the current target set, then each new one
			log.Println(set.Generation, set.State, len(set.Targets), err)
		}
	}()
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.ServeTLS(port, "cert.pem", "key.pem")
}

func report(ctx context.Context, url string) error {
	token, err := os.ReadFile("node-1.token")
	if err != nil {
		return err
	}
	docker, err := engine.New(engine.Config{}, client.FromEnv)
	if err != nil {
		return err
	}
	defer docker.Close()
	machine := host.New(host.Config{Docker: docker.NodeStatus})
	node, err := agent.New(agent.Config{
		Client:  agent.ClientConfig{URL: url, NodeID: "node-1", Token: contract.NewSecret(string(token))},
		Observe: docker.Observe, Sample: machine.Sample, Heartbeat: machine.Heartbeat,
		StateDir: "agent-state", // its journal, so that a crash loses no action
		Actions: map[contract.NodeActionName]agent.ActionFunc{
			contract.NodeActionNameSystemUpgrade: host.AptUpgrade,
			contract.NodeActionNameReboot:        host.Reboot,
		},
	})
	if err != nil {
		return err
	}
	go func() { _ = docker.WatchNodes(ctx, node.Trigger) }() // report as soon as the swarm changes
	return node.Run(ctx)
}

// The first snippet is a whole program. The others are the two functions above.
func TestReadmeSnippetsRun(t *testing.T) {
	readme := read(t, "README.md")
	snippets := blocks(readme, "go")
	require.Len(t, snippets, 3)

	t.Run("validate and digest", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "main.go")
		require.NoError(t, os.WriteFile(file, []byte(snippets[0]), 0o600))
		out, err := exec.Command("go", "run", file).CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Equal(t, blocks(readme, "text")[0], string(out))
	})

	t.Run("the agent's node becomes the controller's target", func(t *testing.T) {
		require.Contains(t, read(t, "readme_test.go"), snippets[1]+"\n"+snippets[2])
		if runtime.GOOS != "linux" {
			t.Skip("only Linux takes its trusted certificates from SSL_CERT_FILE")
		}
		t.Setenv("DOCKER_HOST", startDocker(t))
		t.Setenv("PATH", "") // no action is queued, and none could run
		t.Chdir(t.TempDir())
		t.Setenv("SSL_CERT_FILE", writeCertificate(t))
		defer log.SetOutput(os.Stderr)
		logged, err := os.Create("log")
		require.NoError(t, err)
		defer logged.Close()
		log.SetOutput(logged)
		await := func(file, text string) {
			require.Eventually(t, func() bool {
				data, _ := os.ReadFile(file)
				return strings.Contains(string(data), text)
			}, time.Minute, 10*time.Millisecond, text)
		}

		port, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		served, reported := make(chan error, 1), make(chan error, 1)
		go func() { served <- serve(ctx, port) }()
		await("log", " unavailable 0 <nil>")
		go func() { reported <- report(ctx, "https://"+port.Addr().String()) }()
		await("log", " ready 1 <nil>")
		stop()
		require.ErrorIs(t, <-served, http.ErrServerClosed)
		require.NoError(t, <-reported)
	})
}

// startDocker serves the captured answers of a swarm of one node, and returns its address.
func startDocker(t *testing.T) string {
	answers := map[string]string{
		"info":  read(t, "testdata/captures/single-manager/manager.info.json"),
		"nodes": read(t, "testdata/captures/single-manager/manager.nodes.json"),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Api-Version", "1.41")
		_, _ = io.WriteString(w, answers[path.Base(r.URL.Path)])
	}))
	t.Cleanup(server.Close)
	return "tcp://" + server.Listener.Addr().String()
}

// writeCertificate writes cert.pem and key.pem for 127.0.0.1, and returns the first.
func writeCertificate(t *testing.T) string {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	require.NoError(t, os.WriteFile("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	return "cert.pem"
}
