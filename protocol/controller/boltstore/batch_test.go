package boltstore

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

func TestWaitingCommitsShareOneSync(t *testing.T) {
	path := filepath.Join(t.TempDir(), "controller.db")
	synctest.Test(t, func(t *testing.T) {
		s, err := load(path, Config{})
		require.NoError(t, err)
		results := make(chan error)
		create := func(ctx context.Context, key string) {
			results <- s.Commit(ctx, "x", controller.Transaction{
				Conditions: []controller.Condition{{Key: key}}, Puts: []controller.Record{{Key: key, Version: 1}},
			})
		}
		for i := range 100 {
			go create(t.Context(), fmt.Sprint(i/2)) // two rivals for each key
		}
		ctx, cancel := context.WithCancel(t.Context())
		go create(ctx, "cancelled")
		synctest.Wait()
		cancel()
		require.ErrorIs(t, <-results, context.Canceled)

		before := s.file.lastTx
		s.writer.Go(s.write)
		counts := map[error]int{}
		for range 100 {
			counts[<-results]++
		}
		require.Equal(t, map[error]int{nil: 50, controller.ErrConflict: 50}, counts)
		go create(t.Context(), "0")
		require.ErrorIs(t, <-results, controller.ErrConflict)
		require.Equal(t, before+1, s.file.lastTx, "one transaction for all, and none for the last conflict")
		records, err := s.List(t.Context(), "x")
		require.NoError(t, err)
		require.Len(t, records, 50)
		require.NoError(t, s.Close())
	})
}
