package storetest

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

const (
	writers = 8
	rounds  = 50
)

// together calls each(0) to each(n-1) at the same moment, and returns their errors.
func together(n int, each func(i int) error) []error {
	errs, start := make([]error, n), make(chan struct{})
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			<-start
			errs[i] = each(i)
		})
	}
	close(start)
	group.Wait()
	return errs
}

// winner returns the index of the only commit that went through.
func (s subject) winner(errs []error) int {
	s.t.Helper()
	var won []int
	for i, err := range errs {
		if err == nil {
			won = append(won, i)
		} else {
			require.ErrorIs(s.t, err, controller.ErrConflict)
		}
	}
	require.Len(s.t, won, 1, "exactly one of the rival commits must go through")
	return won[0]
}

func oneWinner(s subject) {
	var version int64
	for round := range rounds {
		mine := func(i int) controller.Record { return record("a", int64(1+round*writers+i), fmt.Sprint(i)) }
		won := mine(s.winner(together(writers, func(i int) error {
			return s.commit(controller.Transaction{Conditions: []controller.Condition{condition("a", version)}, Puts: []controller.Record{mine(i)}})
		})))
		s.holds(partition, won)
		version = won.Version
	}
}

// noWriteSkew has rivals that write different records, each on the condition that the others' are absent.
// It catches a store that locks only what it writes.
func noWriteSkew(s subject) {
	for round := range rounds {
		key := func(i int) string { return fmt.Sprint(round, "/", i) }
		s.winner(together(writers, func(i int) error {
			tx := controller.Transaction{Puts: []controller.Record{record(key(i), 1, "mine")}}
			for other := range writers {
				tx.Conditions = append(tx.Conditions, condition(key(other), 0))
			}
			return s.commit(tx)
		}))
	}
}

// atomicReads has one writer keep many records at one version while others read them.
func atomicReads(s subject) {
	var keys []string
	for i := range 20 {
		keys = append(keys, fmt.Sprint("key/", i))
	}
	write := func(version int64) error {
		var tx controller.Transaction
		for _, key := range keys {
			tx.Puts = append(tx.Puts, record(key, version, fmt.Sprint(version)))
		}
		return s.commit(tx)
	}
	require.NoError(s.t, write(1))
	written := make(chan struct{})
	watch := func(call string, read func() ([]controller.Record, error)) error {
		for newest := int64(0); ; {
			records, err := read()
			if err != nil {
				return err
			}
			if len(records) != len(keys) {
				return fmt.Errorf("%s found %d of %d records", call, len(records), len(keys))
			}
			newest = max(newest, records[0].Version)
			for _, r := range records {
				if r.Version != newest || string(r.Value) != fmt.Sprint(newest) {
					return fmt.Errorf("%s found %q at version %d with value %q, having seen version %d", call, r.Key, r.Version, r.Value, newest)
				}
			}
			select {
			case <-written:
				return nil
			default:
			}
		}
	}
	require.NoError(s.t, errors.Join(together(3, func(role int) (err error) {
		switch role {
		case 0:
			return watch("Get", func() ([]controller.Record, error) { return s.store.Get(s.t.Context(), partition, keys) })
		case 1:
			return watch("List", func() ([]controller.Record, error) { return s.store.List(s.t.Context(), partition) })
		}
		defer close(written)
		for version := int64(2); version <= 4*rounds && err == nil; version++ {
			err = write(version)
		}
		return err
	})...))
}

// twoControllers sends each observation to two controllers at once. Their clocks differ, so their receipts
// are equal only if just one of them accepted it.
func twoControllers(s subject) {
	const nodes, sequences = 10, 5
	now := time.UnixMilli(1_800_000_000_000)
	var controllers [2]*controller.Controller
	for i := range controllers {
		var err error
		controllers[i], err = controller.New(controller.Config{
			Store: s.store, Now: func() time.Time { return now.Add(time.Duration(i) * time.Second) },
		})
		require.NoError(s.t, err)
	}
	for sequence := int64(1); sequence <= sequences; sequence++ {
		var receipts [nodes][2]contract.ObservationV2Response
		require.NoError(s.t, errors.Join(together(2*nodes, func(i int) (err error) {
			id := controller.Identity{ClusterID: "test", NodeID: fmt.Sprint("node-", i/2)}
			observation := contract.NewObservationV2Worker(id.NodeID).Stamped("session", sequence, contract.MillisOf(now)+contract.Millis(sequence))
			receipts[i/2][i%2], err = controllers[i%2].SubmitObservationV2(s.t.Context(), id, observation)
			return err
		})...))
		for _, pair := range receipts {
			require.Equal(s.t, contract.ReceiptStateAccepted, pair[0].State, pair[0].Code)
			require.Equal(s.t, pair[0], pair[1])
		}
	}
	explanation, err := controllers[0].Explain(s.t.Context(), "test")
	require.NoError(s.t, err)
	require.Len(s.t, explanation.Nodes, nodes)
}
