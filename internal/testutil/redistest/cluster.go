package redistest

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	masters = 3
	slots   = 16384
)

// Cluster is a Redis Cluster of three masters and no replicas.
type Cluster struct {
	tb      testing.TB
	servers []*Server
}

// StartCluster runs a cluster, and returns once every master serves its third
// of the slots and knows the others. That takes Redis about two seconds.
func StartCluster(tb testing.TB) *Cluster {
	tb.Helper()
	c := &Cluster{tb: tb}
	var clients []*redis.Client
	for i := range masters {
		server := start(tb, true, nil)
		client := server.Client()
		commands := [][]any{
			{"cluster", "set-config-epoch", i + 1},
			{"cluster", "addslotsrange", i * slots / masters, (i+1)*slots/masters - 1},
		}
		for _, peer := range c.servers {
			commands = append(commands, []any{"cluster", "meet", host, peer.port, peer.busPort})
		}
		for _, command := range commands {
			if err := client.Do(tb.Context(), command...).Err(); err != nil {
				tb.Fatalf("redistest: %v: %v", command, err)
			}
		}
		c.servers, clients = append(c.servers, server), append(clients, client)
	}
	for _, client := range clients {
		awaitCluster(tb, client)
	}
	return c
}

func awaitCluster(tb testing.TB, client *redis.Client) {
	tb.Helper()
	deadline := time.Now().Add(startTimeout)
	for {
		info, err := client.ClusterInfo(tb.Context()).Result()
		if strings.Contains(info, "cluster_state:ok") {
			return
		}
		if time.Now().After(deadline) {
			tb.Fatalf("redistest: the cluster did not form in %v (error: %v):\n%s", startTimeout, err, info)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Addrs returns the host and port of each master.
func (c *Cluster) Addrs() []string {
	addrs := make([]string, len(c.servers))
	for i, server := range c.servers {
		addrs[i] = server.Addr()
	}
	return addrs
}

// Client returns a new client of the cluster, which is closed when the test ends.
func (c *Cluster) Client() *redis.ClusterClient {
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs()})
	c.tb.Cleanup(func() { _ = client.Close() })
	return client
}
