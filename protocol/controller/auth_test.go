package controller_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

func TestTokenAuthenticator(t *testing.T) {
	const abc = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" // FIPS 180-2
	secret, tokens := contract.NewSecret, controller.NewTokenAuthenticator()
	admits := func(nodeID, token string) bool {
		id, err := tokens.Authenticate(t.Context(), nodeID, secret(token))
		if err != nil {
			require.ErrorIs(t, err, controller.ErrUnauthenticated)
		}
		return id == node(nodeID)
	}
	require.EqualValues(t, abc, controller.HashToken(secret("abc")))
	require.NoError(t, tokens.AddHash(node("n1"), abc))
	require.NoError(t, tokens.Add(node("n2"), secret("second-token")))
	require.True(t, admits("n1", "abc"))
	require.True(t, admits("n2", "second-token"))
	for _, wrong := range [][2]string{{"n1", "second-token"}, {"n1", abc}, {"n1", ""}, {"n3", "abc"}, {"n3", ""}} {
		require.False(t, admits(wrong[0], wrong[1]), wrong)
	}
	require.NotContains(t, fmt.Sprintf("%#v", tokens), "second-token")

	require.NoError(t, tokens.Add(node("n1"), secret("rotated")))
	require.False(t, admits("n1", "abc"))
	require.True(t, admits("n1", "rotated"))
	tokens.Revoke("n1")
	require.False(t, admits("n1", "rotated"))

	for i, err := range []error{
		tokens.Add(node("n3"), secret("")),
		tokens.Add(node("n3"), secret("s3cr3t\n")),
		tokens.Add(node("s3cr3t!"), secret("n3")),
		tokens.Add(controller.Identity{ClusterID: "other", NodeID: "n2"}, secret("s3cr3t")),
		tokens.AddHash(node("n3"), "s3cr3t"),
		tokens.AddHash(node("n3"), contract.Digest(strings.TrimPrefix(abc, "sha256:"))),
	} {
		require.ErrorIs(t, err, controller.ErrInvalid, i)
		require.NotContains(t, err.Error(), "s3cr3t")
	}
	require.True(t, admits("n2", "second-token"))
}

func TestRotation(t *testing.T) {
	secret, tokens := contract.NewSecret, controller.NewTokenAuthenticator()
	admitted := func() (all []string) {
		for _, token := range []string{"first", "second", "third"} {
			if id, err := tokens.Authenticate(t.Context(), "n1", secret(token)); err == nil {
				require.Equal(t, node("n1"), id)
				all = append(all, token)
			}
		}
		return all
	}
	require.ErrorIs(t, tokens.Rotate("n1", secret("second")), controller.ErrInvalid, "an unknown node")
	tokens.RevokeOld("n1")
	require.Empty(t, admitted())

	require.NoError(t, tokens.Add(node("n1"), secret("first")))
	for range 2 {
		require.NoError(t, tokens.Rotate("n1", secret("second")))
		require.Equal(t, []string{"first", "second"}, admitted())
	}
	require.ErrorIs(t, tokens.Rotate("n1", secret("third")), controller.ErrInvalid, "the node may still be using the first")
	require.Equal(t, []string{"first", "second"}, admitted())
	for range 2 {
		tokens.RevokeOld("n1")
		require.Equal(t, []string{"second"}, admitted())
	}

	require.ErrorIs(t, tokens.Rotate("n1", secret("third\n")), controller.ErrInvalid)
	require.ErrorIs(t, tokens.RotateHash("n1", "third"), controller.ErrInvalid)
	require.NoError(t, tokens.RotateHash("n1", controller.HashToken(secret("third"))))
	require.Equal(t, []string{"second", "third"}, admitted())
	require.NoError(t, tokens.Add(node("n1"), secret("second")))
	require.Equal(t, []string{"second"}, admitted(), "Add abandons a rotation")

	require.NoError(t, tokens.Rotate("n1", secret("third")))
	tokens.Revoke("n1")
	require.Empty(t, admitted())
}
