package contract_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
)

func TestFresh(t *testing.T) {
	const accepted, until = 1_000_000, 1_300_000
	set := contract.NewReadyTargetSet("c", "s", 1, accepted, until, nil)
	for now, want := range map[int64]bool{0: false, accepted - 30001: false, accepted - 30000: true, until - 1: true, until: false} {
		require.Equal(t, want, set.Fresh(time.UnixMilli(now)), now)
	}
	require.True(t, set.Fresh(time.UnixMilli(until).Add(-time.Nanosecond)), "a part of a millisecond is dropped")
	require.False(t, set.Fresh(time.Time{}))

	set.State = contract.TargetSetStateUnavailable
	require.False(t, set.Fresh(time.UnixMilli(accepted)))
}

func TestTimely(t *testing.T) {
	const now = 1_000_000
	for at, want := range map[contract.Millis]bool{now - 300001: false, now - 300000: true, now + 30000: true, now + 30001: false} {
		require.Equal(t, want, contract.ObservationV1{ObservedAt: at}.Timely(time.UnixMilli(now)), at)
		require.Equal(t, want, contract.ObservationV2{ObservedAt: at}.Timely(time.UnixMilli(now)), at)
	}
}
