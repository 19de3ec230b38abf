package redisstore_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

func TestUnreadableValuesDoNotStopEnrolment(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), redistest.Start(t).Client()
	start := func() *controller.Controller {
		c, err := controller.New(controller.Config{Store: newStore(t, client, "p")})
		require.NoError(t, err)
		return c
	}
	first, second := controller.Identity{ClusterID: "prod", NodeID: "n1"}, controller.Identity{ClusterID: "prod", NodeID: "n2"}
	options := controller.EnrollOptions{NodeType: "vm", Token: contract.NewSecret("a-long-random-token")}
	for _, id := range []controller.Identity{first, second} {
		_, err := start().Enroll(ctx, id, options)
		require.NoError(t, err)
	}
	require.NoError(t, client.HSet(ctx, "p:enrolment", "node/n2", "junk", "enrolled", "junk").Err())

	c := start()
	id, err := c.Authenticate(ctx, "n1", options.Token)
	require.NoError(t, err)
	require.Equal(t, first, id)
	_, err = c.Authenticate(ctx, "n2", options.Token)
	require.ErrorIs(t, err, controller.ErrStoredFormat)

	require.NoError(t, start().RevokeTokens(ctx, first))
	_, err = c.Authenticate(ctx, "n1", options.Token)
	require.ErrorIs(t, err, controller.ErrUnauthenticated, "nothing was cached while changes could not be seen")
}
