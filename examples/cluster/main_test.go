package main

import (
	"context"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// want is the output, with single spaces between columns and a name for each part that varies. One manager
// of three is no majority; from then on each agent adds a target, and so a generation.
const want = `controller at http://127.0.0.1:<n>

1. Four agents start, and each gets a receipt

 NODE ROLE SEQUENCE RECEIPT DIGEST GENERATION TARGET SET
 node1 manager 1 accepted <digest> 1 unavailable (no-manager-consensus)
 node2 manager 1 accepted <digest> 2 ready with 2 targets
 node3 manager 1 accepted <digest> 3 ready with 3 targets
 node4 worker 1 accepted <digest> 4 ready with 4 targets

2. The target set is ready

 generation 4: ready with 4 targets, digest <digest>

 NODE SWARM NODE PLATFORM TARGET
 node1 og29w733l5um3hg9ovjqnisgk linux/amd64 yes
 node2 qy88u7jx2lztpb3w713ojp99e linux/amd64 yes
 node3 4qymhtqu31da2mszb427h5h7j linux/amd64 yes
 node4 mkkda8qgl18u9muowsqgl6e3l linux/amd64 yes

3. node4 loses power, and a copy of its last request arrives again

 REQUEST SEQUENCE RECEIPT DIGEST GENERATION ACCEPTED AT
 original <receipt>
 replay <receipt>

 the same receipt: true

4. The managers mark node4 down, and the generation rises

 generation 5: ready with 3 targets, digest <digest>

 NODE SWARM NODE PLATFORM TARGET
 node1 og29w733l5um3hg9ovjqnisgk linux/amd64 yes
 node2 qy88u7jx2lztpb3w713ojp99e linux/amd64 yes
 node3 4qymhtqu31da2mszb427h5h7j linux/amd64 yes
 node4 mkkda8qgl18u9muowsqgl6e3l linux/amd64 no: not-ready

5. An operator queues an action, and it runs once

 ACTION NODE NAME STATUS RESULT
 upgrade-1 node2 systemUpgrade pending -
 upgrade-1 node2 systemUpgrade running -
 upgrade-1 node2 systemUpgrade succeeded nothing to upgrade

 runs of the handler, five samples later: 1
`

func TestOutput(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))

	pattern := strings.NewReplacer(
		"<n>", `\d+`,
		"<digest>", `sha256:[0-9a-f]{8}`,
		"<receipt>", `(\d+ accepted sha256:[0-9a-f]{8} 4 \d\d:\d\d:\d\d\.\d{3})`,
	).Replace(regexp.QuoteMeta(want))
	receipts := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(regexp.MustCompile(" +").ReplaceAllString(out.String(), " "))
	require.NotNil(t, receipts, "the output was:\n%s", &out)
	assert.Equal(t, receipts[1], receipts[2])
}

func TestCancelStopsTheTour(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, run(ctx, io.Discard), context.Canceled)
}
