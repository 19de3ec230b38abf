package storetest

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

func empty(s subject) {
	s.holds(partition)
	none, err := s.store.Get(s.t.Context(), partition, nil)
	require.NoError(s.t, err)
	require.Empty(s.t, none)
	require.NoError(s.t, s.commit(controller.Transaction{}))
	require.NoError(s.t, s.commit(controller.Transaction{Deletes: []string{"absent"}}))
	s.holds(partition)
}

func putAndDelete(s subject) {
	s.put(partition, record("b", 7, "one"), record("a", 8, "two"), record("c", 9, "three"))
	s.holds(partition, record("c", 9, "three"), record("a", 8, "two"), record("b", 7, "one"))

	require.NoError(s.t, s.commit(controller.Transaction{Puts: []controller.Record{record("a", 3, "2")}, Deletes: []string{"b"}}))
	s.holds(partition, record("a", 3, "2"), record("c", 9, "three"))

	require.NoError(s.t, s.commit(controller.Transaction{Deletes: []string{"a", "c"}}))
	s.holds(partition)
	require.ErrorIs(s.t, s.commit(controller.Transaction{Conditions: []controller.Condition{condition("a", 3)}}),
		controller.ErrConflict, "a deleted record has no version")
	require.NoError(s.t, s.commit(controller.Transaction{
		Conditions: []controller.Condition{condition("a", 0)}, Puts: []controller.Record{record("a", 4, "again")},
	}), "a deleted record is absent")
	s.holds(partition, record("a", 4, "again"))
}

func conditions(s subject) {
	before := []controller.Record{record("changed", 1, "old"), record("deleted", 2, "old"), record("read", 3, "old")}
	s.put(partition, before...)
	met := []controller.Condition{
		condition("changed", 1), condition("deleted", 2), condition("read", 3), condition("created", 0), condition("absent", 0),
	}
	tx := controller.Transaction{
		Puts:    []controller.Record{record("changed", 11, "new"), record("created", 12, "new")},
		Deletes: []string{"deleted"},
	}
	for i, c := range met {
		for _, version := range []int64{0, c.Version + 1} {
			if version == c.Version {
				continue
			}
			tx.Conditions = append([]controller.Condition(nil), met...)
			tx.Conditions[i].Version = version
			require.ErrorIs(s.t, s.commit(tx), controller.ErrConflict, "%q has version %d, not %d", c.Key, c.Version, version)
			s.holds(partition, before...)
		}
	}
	tx.Conditions = met
	require.NoError(s.t, s.commit(tx))
	s.holds(partition, record("changed", 11, "new"), record("created", 12, "new"), record("read", 3, "old"))
}

// oddNames would be confused by a store that folds case, trims, matches patterns or joins names carelessly.
func oddNames() []string {
	long := strings.Repeat("x", 511)
	return []string{"a", "A", "a ", "a/", "a/b", "a/b/c", "a:b", "b", "b/c", "c", "a*", "a%", "a_", "{a}", "..", `'";\`, long + "1", long + "2"}
}

func partitions(s subject) {
	contents := func(i int, name string) []controller.Record {
		return []controller.Record{record("c", int64(i+1), name), record("b/c", int64(i+101), name)}
	}
	for i, name := range oddNames() {
		s.put(name, contents(i, name)...)
	}
	require.NoError(s.t, s.commit(controller.Transaction{Conditions: []controller.Condition{condition("c", 0)}, Deletes: []string{"c"}}))
	for i, name := range oddNames() {
		s.holds(name, contents(i, name)...)
	}
}

func keys(s subject) {
	var records []controller.Record
	for i, name := range oddNames() {
		records = append(records, record(name, int64(i+1), name))
	}
	s.put(partition, records...)
	s.holds(partition, records...)
}

func values(s subject) {
	everyByte := make([]byte, 256)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	records := []controller.Record{
		record("empty", 1, ""),
		record("binary", 2, string(everyByte)),
		record("large", 3, strings.Repeat(string(everyByte), contract.MaxDocumentBytes/len(everyByte))),
	}
	s.put(partition, records...)
	s.holds(partition, records...)
}

// versions catches a store that passes them through a float or a 32-bit column.
func versions(s subject) {
	for _, version := range []int64{math.MaxInt64, 1<<53 + 1, 1<<32 + 2, 2} {
		s.put(partition, record("a", version, "value"))
		s.holds(partition, record("a", version, "value"))
		require.ErrorIs(s.t, s.commit(controller.Transaction{Conditions: []controller.Condition{condition("a", version-1)}}), controller.ErrConflict)
		require.NoError(s.t, s.commit(controller.Transaction{Conditions: []controller.Condition{condition("a", version)}}))
	}
}

// largeTransaction is what the largest cluster commits when all its nodes start at once.
func largeTransaction(s subject) {
	var create, remove controller.Transaction
	for i := range int64(contract.MaxArrayLength) {
		key := fmt.Sprint("node/", i)
		create.Conditions, create.Puts = append(create.Conditions, condition(key, 0)), append(create.Puts, record(key, i+1, key))
		remove.Conditions, remove.Deletes = append(remove.Conditions, condition(key, i+1)), append(remove.Deletes, key)
	}
	require.NoError(s.t, s.commit(create))
	s.holds(partition, create.Puts...)
	require.NoError(s.t, s.commit(remove))
	s.holds(partition)
}

func cancelledContext(s subject) {
	ctx, cancel := context.WithCancel(s.t.Context())
	cancel()
	_, err := s.store.Get(ctx, partition, []string{"a"})
	require.ErrorIs(s.t, err, context.Canceled, "Get")
	_, err = s.store.List(ctx, partition)
	require.ErrorIs(s.t, err, context.Canceled, "List")
	err = s.store.Commit(ctx, partition, controller.Transaction{Puts: []controller.Record{record("a", 1, "value")}})
	require.ErrorIs(s.t, err, context.Canceled, "Commit")
	s.holds(partition)
}
