package registry_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
)

func TestBadConfig(t *testing.T) {
	for cause, configs := range map[string][]registry.Config{
		"prefix":             {{Prefix: "a{b"}, {Prefix: "a}"}, {Prefix: "a b"}, {Prefix: strings.Repeat("p", 256)}},
		"buckets":            {{Buckets: -1}, {Buckets: 1025}},
		"lease TTL":          {{LeaseTTL: -time.Second}, {LeaseTTL: 30}, {LeaseTTL: 25 * time.Hour}, {LeaseTTL: time.Second + 1}},
		"heartbeat interval": {{HeartbeatInterval: -time.Second}, {HeartbeatInterval: 10}, {HeartbeatInterval: 16 * time.Second}},
	} {
		for _, cfg := range configs {
			_, err := registry.New(cfg)
			require.ErrorIs(t, err, registry.ErrInvalid, "%+v", cfg)
			require.ErrorContains(t, err, cause)
		}
	}
}

func TestBadInputNeverReachesTheBackend(t *testing.T) {
	s, ctx := newSite(t, memoryStorage(), "p"), t.Context()
	calls := s.record()
	refused := func(cause string, err error) {
		t.Helper()
		require.ErrorIs(t, err, registry.ErrInvalid)
		require.ErrorContains(t, err, cause)
		require.Empty(t, *calls)
	}
	register := func(cause string, spoil func(*registry.Registration)) {
		t.Helper()
		reg := worker("w1", "blue", 1, "/a")
		spoil(&reg)
		_, err := s.Register(ctx, reg)
		refused(cause, err)
	}
	lookup := func(cause, hostname, namespace string, bucket int) {
		t.Helper()
		_, err := s.Lookup(ctx, hostname, namespace, registry.LookupOptions{Bucket: &bucket})
		refused(cause, err)
	}

	for _, name := range []string{"", "a b", "a\n", "a\x00", "a\x7f", `a"`, `a\`, "a\xff", strings.Repeat("a", 256)} {
		register("clientId", func(r *registry.Registration) { r.ClientID = name })
		register("hostname", func(r *registry.Registration) { r.Hostname = name })
		register("env", func(r *registry.Registration) { r.Env = name })
		lookup("hostname", name, "/a", 0)
		refused("clientId", s.Drain(ctx, name, 0))
		refused("clientId", s.Undrain(ctx, name))
		_, err := s.ClientInfo(ctx, name)
		refused("clientId", err)
		if name != "" {
			register("sessionId", func(r *registry.Registration) { r.SessionID = name })
			register("namespaces at index 1", func(r *registry.Registration) { r.Namespaces = []string{"/a", "/" + name} })
		}
	}
	for _, hostname := range []string{"h/a", "\u212a"} {
		register("hostname", func(r *registry.Registration) { r.Hostname = hostname })
	}
	var many []string
	for i := range 257 {
		many = append(many, fmt.Sprint("/", i))
	}
	for _, namespaces := range [][]string{nil, {""}, {"a"}, {"/a", "/a"}, many} {
		register("namespaces", func(r *registry.Registration) { r.Namespaces = namespaces })
	}
	for _, metadata := range []string{" ", "{", "1,2", `1,"env":"x"`, "1],[2", "NaN", "\"\xff\"", `"\ud800"`, nested(64)} {
		register("metadata", func(r *registry.Registration) { r.Metadata = []byte(metadata) })
	}
	register("65536 bytes", func(r *registry.Registration) { r.Metadata = []byte(strings.Repeat("1", 65536)) })
	register("epoch", func(r *registry.Registration) { r.Epoch = -1 })
	register("epoch", func(r *registry.Registration) { r.Epoch = 1 << 53 })
	lookup("namespace", "h", "a", 0)
	lookup("bucket", "h", "/a", -1)
	lookup("bucket", "h", "/a", 3)
	refused("grace", s.Drain(ctx, "c", -time.Second))
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestRecordAtTheLimitsIsServed(t *testing.T) {
	const around = `{"sessionId":"w1","clientId":"client-w1","hostname":"h","env":"blue","namespaces":["/a"],"metadata":}`
	for _, metadata := range []string{nested(63), strings.Repeat("1", 65536-len(around))} {
		s, reg := newSite(t, memoryStorage(), "p"), worker("w1", "blue", 1<<53-1, "/a")
		reg.Metadata = []byte(metadata)
		require.NoError(t, s.register(reg).Heartbeat(t.Context()))
		s.routes("/a", "w1")
	}
}

func TestCancelledContextWritesNothing(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Register(ctx, worker("w1", "blue", 1, "/a"))
	require.ErrorIs(t, err, context.Canceled)
	require.Empty(t, s.hash(0, "workers"))
}
