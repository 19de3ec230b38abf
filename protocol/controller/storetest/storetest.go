package storetest

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

// Run runs each check as a subtest, one after another. It calls newStore for each, which must return an
// empty store.
func Run(t *testing.T, newStore func(t *testing.T) controller.Store) {
	for _, check := range []struct {
		name string
		run  func(subject)
	}{
		{"Empty", empty},
		{"PutAndDelete", putAndDelete},
		{"Conditions", conditions},
		{"Partitions", partitions},
		{"Keys", keys},
		{"Values", values},
		{"Versions", versions},
		{"LargeTransaction", largeTransaction},
		{"CancelledContext", cancelledContext},
		{"OneWinner", oneWinner},
		{"NoWriteSkew", noWriteSkew},
		{"AtomicReads", atomicReads},
		{"TwoControllers", twoControllers},
	} {
		t.Run(check.name, func(t *testing.T) { check.run(subject{t, newStore(t)}) })
	}
}

// partition is the one that checks use unless they are about partitions.
const partition = "cluster/test"

// subject is a store under test.
type subject struct {
	t     *testing.T
	store controller.Store
}

func record(key string, version int64, value string) controller.Record {
	return controller.Record{Key: key, Version: version, Value: []byte(value)}
}

func condition(key string, version int64) controller.Condition {
	return controller.Condition{Key: key, Version: version}
}

func (s subject) commit(tx controller.Transaction) error {
	return s.store.Commit(s.t.Context(), partition, tx)
}

func (s subject) put(in string, records ...controller.Record) {
	s.t.Helper()
	require.NoError(s.t, s.store.Commit(s.t.Context(), in, controller.Transaction{Puts: records}))
}

// holds checks that List and Get both find exactly these records.
func (s subject) holds(in string, want ...controller.Record) {
	s.t.Helper()
	listed, err := s.store.List(s.t.Context(), in)
	require.NoError(s.t, err)
	require.Equal(s.t, len(want), len(listed), "the number of records that List finds in %q", in)
	byKey := map[string]controller.Record{}
	for _, r := range listed {
		byKey[r.Key] = r
	}
	keys := []string{"never-written"}
	for _, r := range want {
		s.same("List", r, byKey[r.Key])
		keys = append(keys, r.Key)
	}
	got, err := s.store.Get(s.t.Context(), in, keys)
	require.NoError(s.t, err)
	require.Equal(s.t, len(keys), len(got), "Get must return one record for each key")
	s.same("Get", controller.Record{Key: keys[0]}, got[0])
	for i, r := range want {
		s.same("Get", r, got[i+1])
	}
}

func (s subject) same(call string, want, got controller.Record) {
	s.t.Helper()
	if want.Key != got.Key || want.Version != got.Version || !bytes.Equal(want.Value, got.Value) {
		const shape = "key %q, version %d, %d bytes %.40q"
		s.t.Fatalf("%s returned\n"+shape+"\ninstead of\n"+shape, call,
			got.Key, got.Version, len(got.Value), got.Value, want.Key, want.Version, len(want.Value), want.Value)
	}
}
