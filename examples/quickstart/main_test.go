package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestQuickstart(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))
	for _, want := range []string{
		"manager (leader)",
		// The vector examples/leader, which a separate implementation computed.
		"sha256:ace7fb9acff632b1b5c8ed5b2a0be9d34f0021bbc8afef163800802da1ff3f5c",
		"sha256:b26ab3760dbccbb37e26783d575c58c260faf9ab60e65572e976651b708b4120",
		"valid: no problems",
		"$.managerSnapshot.nodes[1].managerStatus: ",
		"$.managerSnapshot.managerCount: ",
		"$.managerSnapshot.snapshotDigest: ",
	} {
		require.Contains(t, out.String(), want)
	}
}
