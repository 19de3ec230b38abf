package registry_test

import (
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
)

const fixtureMetadata = `{"tags":[],"path":"a/b","icon":"🐝"}`

// formatV1 returns the frozen fixture under the site's prefix, and gives the
// site the fixture's settings.
func formatV1(s *site) (hashes map[string]map[string]string) {
	text := string(must(os.ReadFile("../testdata/registry/format-v1.json")))
	check(json.Unmarshal([]byte(strings.ReplaceAll(text, `"app:{app.`, `"`+s.prefix+":{"+s.prefix+".")), &hashes))
	require.Len(s, hashes, 10)
	s.Registry = s.process(registry.Config{Buckets: 2, LeaseTTL: 30 * time.Second})
	return hashes
}

func testFormatV1IsWritten(s *site) {
	hashes := formatV1(s)
	defer s.register(registry.Registration{
		SessionID: "w1", ClientID: "billing", Hostname: "api.example.com", Namespaces: []string{"/jobs", "/mail"},
		Env: "blue", Epoch: 1, Metadata: []byte(fixtureMetadata),
	}).Close(s.Context())
	s.advance(time.Second)
	require.NoError(s, s.Drain(s.Context(), "search", 20*time.Second))
	defer s.register(registry.Registration{
		SessionID: "w2", ClientID: "search", Hostname: "api.example.com", Namespaces: []string{"/jobs"},
		Env: "green", Epoch: 1700000000000123,
	}).Close(s.Context())
	for key, want := range hashes {
		require.Equal(s, want, s.storage.get(key), key)
	}
}

func loadFormatV1(s *site) {
	for key, hash := range formatV1(s) {
		for field, value := range hash {
			s.storage.put(key, field, value)
		}
	}
	s.advance(time.Second) // to when it was stored
}

// The frozen data has no settings.
func testFormatV1GainsABucketCount(s *site) {
	loadFormatV1(s)
	s.sweeps = true
	gateway := s.process(registry.Config{Buckets: 4, LeaseTTL: 30 * time.Second}) // more than are filled
	lookUp := func(want ...string) {
		for bucket := range 4 {
			require.Equal(s, want, idsOf(must(gateway.Lookup(s.Context(), "api.example.com", "/mail", registry.LookupOptions{Bucket: &bucket}))))
			require.Equal(s, want, idsOf(must(gateway.Lookup(s.Context(), "api.example.com", "/mail", registry.LookupOptions{}))))
		}
	}
	lookUp("w1")

	session := s.register(registry.Registration{SessionID: "w3", ClientID: "c", Hostname: "api.example.com", Namespaces: []string{"/mail"}, Env: "blue"})
	defer session.Close(s.Context())
	lookUp("w1", "w3")
	for range 4 {
		s.advance(10 * time.Second)
		require.NoError(s, session.Heartbeat(s.Context()))
	}
	lookUp("w3")
	require.Equal(s, 2, s.settings().Filled)
	require.True(s, must(s.ClientInfo(s.Context(), "search")).Draining)
}

func testFormatV1IsRead(s *site) {
	loadFormatV1(s)
	ctx := s.Context()
	before := [][]map[string]string{s.dump(0), s.dump(1)}
	require.NoError(s, s.Sweep(ctx))
	require.Equal(s, before, [][]map[string]string{s.dump(0), s.dump(1)})
	s.Registry = s.process(registry.Config{Buckets: 2, LeaseTTL: 30 * time.Second})
	s.storage.put(s.key(0, "settings"), "current", `{"buckets":2,"filled":2}`) // so that the mirror is read too
	for bucket := range s.Buckets() {
		opts := registry.LookupOptions{Bucket: &bucket}
		require.Equal(s, []registry.Worker{{
			SessionID: "w1", ClientID: "billing", Hostname: "api.example.com", Namespaces: []string{"/jobs", "/mail"},
			Env: "blue", Metadata: []byte(fixtureMetadata), ExpiresAt: start.Add(30 * time.Second),
		}}, must(s.Lookup(ctx, "api.example.com", "/mail", opts)))
		_, err := s.Lookup(ctx, "api.example.com", "/jobs", opts)
		require.Equal(s, &registry.QuarantineError{
			Binding: registry.Binding{Hostname: "api.example.com", Namespace: "/jobs", Env: "green", Epoch: 1700000000000123},
			Until:   start.Add(31 * time.Second),
		}, err)
	}
	require.Equal(s, registry.ClientInfo{Metadata: []byte(fixtureMetadata)}, must(s.ClientInfo(ctx, "billing")))
	require.Equal(s, registry.ClientInfo{Draining: true, DrainAt: start.Add(time.Second), Deadline: start.Add(21 * time.Second)},
		must(s.ClientInfo(ctx, "search")))
}
