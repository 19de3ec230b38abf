package boltstore_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"
	"go.uber.org/goleak"

	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/boltstore"
	"github.com/swarmpact/swarmpact/protocol/controller/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newPath(tb testing.TB) string { return filepath.Join(tb.TempDir(), "controller.db") }

func open(tb testing.TB, path string) *boltstore.Store {
	tb.Helper()
	store, err := boltstore.Open(path, boltstore.Config{})
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = store.Close() })
	return store
}

func put(key string, version int64, value string) controller.Transaction {
	return controller.Transaction{Puts: []controller.Record{{Key: key, Version: version, Value: []byte(value)}}}
}

// dump returns each record of the partitions as text, by partition and key.
func dump(t *testing.T, store controller.Store, partitions ...string) map[string]string {
	all := map[string]string{}
	for _, partition := range partitions {
		records, err := store.List(t.Context(), partition)
		require.NoError(t, err)
		for _, r := range records {
			all[partition+" "+r.Key] = fmt.Sprintf("%d %s", r.Version, r.Value)
		}
	}
	return all
}

func TestStore(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(t *testing.T) controller.Store {
		path := newPath(t)
		store := open(t, path)
		t.Cleanup(func() {
			require.NoError(t, store.Close())
			require.NoError(t, open(t, path).Close(), "whatever was written must pass the checks of Open")
		})
		return store
	})
}

// Pages split and merge in many ways, and Open must accept them all.
func TestReopeningKeepsEveryChange(t *testing.T) {
	t.Parallel()
	path, twin, random := newPath(t), controller.NewMemoryStore(), rand.New(rand.NewPCG(1, 2))
	for round := range 30 {
		store := open(t, path)
		require.Equal(t, dump(t, twin, "a", "a/"), dump(t, store, "a", "a/"))
		for _, partition := range []string{"a", "a/"} {
			var tx controller.Transaction
			for _, i := range random.Perm(400)[:random.IntN(400)] {
				if key := fmt.Sprintf("%0200d", i); random.IntN(4) < round%5 {
					tx.Deletes = append(tx.Deletes, key)
				} else {
					tx.Puts = append(tx.Puts, put(key, 1+random.Int64N(1000), strings.Repeat("v", random.IntN(1<<random.IntN(14)))).Puts...)
				}
			}
			require.NoError(t, store.Commit(t.Context(), partition, tx))
			require.NoError(t, twin.Commit(t.Context(), partition, tx))
		}
		require.NoError(t, store.Close())
	}
}

func TestLockAndClose(t *testing.T) {
	t.Parallel()
	ctx, path := t.Context(), newPath(t)
	store := open(t, path)
	_, err := boltstore.Open(path, boltstore.Config{LockTimeout: time.Millisecond})
	require.ErrorIs(t, err, boltstore.ErrLocked)
	require.ErrorContains(t, err, path)

	time.AfterFunc(20*time.Millisecond, func() { _ = store.Close() })
	next, err := boltstore.Open(path, boltstore.Config{LockTimeout: time.Minute})
	require.NoError(t, err)
	require.NoError(t, next.Close())

	require.NoError(t, store.Close())
	_, err = store.Get(ctx, "x", []string{"a"})
	require.ErrorIs(t, err, fs.ErrClosed)
	_, err = store.List(ctx, "x")
	require.ErrorIs(t, err, fs.ErrClosed)
	require.ErrorIs(t, store.Commit(ctx, "x", put("a", 1, "")), fs.ErrClosed)
}

func TestNewFiles(t *testing.T) {
	t.Parallel()
	empty, blank := newPath(t), newPath(t)
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	db, err := bbolt.Open(blank, 0o600, nil) // as after a crash within the first Open
	require.NoError(t, err)
	require.NoError(t, db.Close())
	paths := []string{empty, blank, filepath.Join(t.TempDir(), "état du cluster")}
	whole, err := os.ReadFile(blank)
	require.NoError(t, err)
	for _, room := range []int{512, len(whole) / 4, len(whole) / 2, len(whole) * 3 / 4, len(whole) - 512} {
		paths = append(paths, saved(t, whole[:room])) // as when the disk fills within the first Open
	}
	for _, path := range paths {
		require.NoError(t, open(t, path).Commit(t.Context(), "x", put("a", 1, "")), path)
	}
}

func TestBadArguments(t *testing.T) {
	t.Parallel()
	_, err := boltstore.Open("", boltstore.Config{})
	require.ErrorIs(t, err, controller.ErrInvalid)
	_, err = boltstore.Open(newPath(t), boltstore.Config{LockTimeout: -1})
	require.ErrorIs(t, err, controller.ErrInvalid)
	_, err = boltstore.Open(filepath.Join(t.TempDir(), "missing", "controller.db"), boltstore.Config{})
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = boltstore.Open(t.TempDir(), boltstore.Config{})
	require.ErrorContains(t, err, "directory")

	store := open(t, newPath(t))
	require.ErrorIs(t, store.Commit(t.Context(), "x\x00y", put("a", 1, "")), controller.ErrInvalid)
	require.ErrorIs(t, store.Commit(t.Context(), "x", put(strings.Repeat("a", 513), 1, "")), controller.ErrInvalid)
}
