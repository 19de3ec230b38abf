package main

import (
	"context"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// want is the output, with single spaces between columns and a name for each part that varies. One manager
// of three is no majority; from then on the set waits for the other nodes.
const want = `controller at http://127.0.0.1:<n>, starting from generation 0: unavailable (never-observed)

1. Four agents start, and each gets a receipt

 NODE ROLE SEQUENCE RECEIPT DIGEST GENERATION TARGET SET
 node-00000 manager 1 accepted <digest> <generation> unavailable (no-manager-consensus)
 node-00001 manager 1 accepted <digest> <generation> unavailable (stale)
 node-00002 manager 1 accepted <digest> <generation> unavailable (stale)
 node-00003 worker 1 accepted <digest> <generation> ready with 4 targets

2. The watcher has a ready target set

 generation <generation>: ready with 4 targets, digest <digest>

 HOST SWARM NODE PLATFORM TARGET
 host-00000 s000000000000000000000000 linux/amd64 yes
 host-00001 s000000000000000000000001 linux/amd64 yes
 host-00002 s000000000000000000000002 linux/amd64 yes
 host-00003 s000000000000000000000003 linux/amd64 yes

3. Each agent sends this machine's readings

 NODE SYSTEM CPU % MEMORY USED MB DISK USED GB
 node-00000 <system> <n> <positive> <n>
 node-00001 <system> <n> <positive> <n>
 node-00002 <system> <n> <positive> <n>
 node-00003 <system> <n> <positive> <n>

4. The worker loses power, and a copy of its last request arrives again

 REQUEST SEQUENCE RECEIPT DIGEST GENERATION ACCEPTED AT
 original <receipt>
 replay <receipt>

 the same receipt: true

5. The managers mark the worker down, and the watcher gets a new generation

 generation <generation>: ready with 3 targets, digest <digest>

 HOST SWARM NODE PLATFORM TARGET
 host-00000 s000000000000000000000000 linux/amd64 yes
 host-00001 s000000000000000000000001 linux/amd64 yes
 host-00002 s000000000000000000000002 linux/amd64 yes
 host-00003 s000000000000000000000003 linux/amd64 no: not-ready

6. An operator queues an action, and it runs once

 NODE ACTION STATUS RESULT
 node-00001 systemUpgrade pending -
 node-00001 systemUpgrade running -
 node-00001 systemUpgrade succeeded nothing to upgrade

 runs of the handler, five samples later: 1
`

func TestOutput(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, ""))

	pattern := strings.NewReplacer(
		"<generation>", `\d{13}`,
		"<n>", `\d+`,
		"<positive>", `[1-9]\d*`,
		"<system>", `\w+/\w+`,
		"<digest>", `sha256:[0-9a-f]{8}`,
		"<receipt>", `(\d+ accepted sha256:[0-9a-f]{8} \d{13} \d\d:\d\d:\d\d\.\d{3})`,
	).Replace(regexp.QuoteMeta(want))
	receipts := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(regexp.MustCompile(" +").ReplaceAllString(out.String(), " "))
	require.NotNil(t, receipts, "the output was:\n%s", &out)
	assert.Equal(t, receipts[1], receipts[2])
}

func TestStateFileCarriesOn(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "state.db")
	var first, out strings.Builder
	require.NoError(t, run(t.Context(), &first, path))
	require.NoError(t, run(t.Context(), &out, path))
	assert.Contains(t, out.String(), "starting from "+regexp.MustCompile(`generation \d+: ready with 3 targets`).FindString(first.String())+"\n")
}

func TestCancelStopsTheTour(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, run(ctx, io.Discard, ""), context.Canceled)
}
