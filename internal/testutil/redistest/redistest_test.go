package redistest_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
)

func TestRestartForgetsByDefault(t *testing.T) {
	server := redistest.Start(t)
	require.NoError(t, server.Client().Set(t.Context(), "k", "v", 0).Err())
	server.Restart()
	require.ErrorIs(t, server.Client().Get(t.Context(), "k").Err(), redis.Nil)
}

func TestArgumentsOverrideDefaults(t *testing.T) {
	server := redistest.Start(t, "--appendonly", "yes", "--appendfsync", "always")
	require.NoError(t, server.Client().Set(t.Context(), "k", "v", 0).Err())
	server.Kill()
	server.Restart()
	require.Equal(t, "v", server.Client().Get(t.Context(), "k").Val())
}

func TestClusterSpreadsKeys(t *testing.T) {
	cluster := redistest.StartCluster(t)
	client := cluster.Client()
	for i := range 30 {
		require.NoError(t, client.Set(t.Context(), fmt.Sprint("k", i), "v", 0).Err())
	}
	require.Len(t, cluster.Addrs(), 3)
	for _, addr := range cluster.Addrs() {
		master := redis.NewClient(&redis.Options{Addr: addr})
		require.Positive(t, master.DBSize(t.Context()).Val())
		require.NoError(t, master.Close())
	}
}

// verdict records how a test was stopped.
type verdict struct {
	testing.TB
	stopped chan string
}

func (v verdict) Skipf(string, ...any)  { v.stopped <- "skipped"; runtime.Goexit() }
func (v verdict) Fatalf(string, ...any) { v.stopped <- "failed"; runtime.Goexit() }

func TestMissingProgram(t *testing.T) {
	t.Setenv("SWARMPACT_REDIS_SERVER", filepath.Join(t.TempDir(), "absent"))
	for required, want := range map[string]string{"": "skipped", "1": "failed"} {
		t.Setenv("SWARMPACT_REQUIRE_SERVICES", required)
		v := verdict{t, make(chan string)}
		go func() {
			redistest.Start(v)
			v.stopped <- "started"
		}()
		require.Equal(t, want, <-v.stopped)
	}
}
