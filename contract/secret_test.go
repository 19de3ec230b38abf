package contract_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
)

const hidden = "hunter2"

// holders returns a value of each type that holds a secret. Each also has "visible" in it.
func holders() []any {
	secret := contract.NewSecret(hidden)
	key := contract.SSHKey{KeyName: "visible", Private: secret.Wire()}
	data := contract.ClusterNodeData{SSHKeys: []contract.SSHKey{key}}
	return []any{
		contract.ObservationV1Request{NodeID: "visible", NodeToken: secret.Wire()},
		contract.ObservationV2Request{NodeID: "visible", NodeToken: secret.Wire()},
		&contract.ObservationV2Request{NodeID: "visible", NodeToken: secret.Wire()},
		contract.MetricsSampleRequest{NodeID: "visible", NodeToken: secret.Wire()},
		contract.ActionResultRequest{NodeID: "visible", NodeToken: secret.Wire()},
		contract.HeartbeatRequest{NodeID: "visible", NodeToken: secret.Wire()},
		key, data, contract.ClusterNode{Data: data},
	}
}

func TestFmtNeverShowsASecret(t *testing.T) {
	secret := contract.NewSecret(hidden)
	type private struct{ secret contract.Secret }
	for _, value := range append(holders(), secret, &secret, private{secret}, &private{secret}, map[string]any{"k": private{secret}}) {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d", "%p"} {
			text := fmt.Sprintf(verb, value)
			require.NotContains(t, text, hidden, "%s of %T", verb, value)
			require.NotContains(t, text, hex.EncodeToString([]byte(hidden)), "%s of %T", verb, value)
		}
	}
}

func TestSlogMasksSecretsAndKeepsTheRest(t *testing.T) {
	for _, value := range holders() {
		var text, asJSON bytes.Buffer
		slog.New(slog.NewTextHandler(&text, nil)).Info("", "v", value, "nested", []any{value})
		slog.New(slog.NewJSONHandler(&asJSON, nil)).Info("", "v", value, "bare", contract.NewSecret(hidden))
		for _, line := range []string{text.String(), asJSON.String()} {
			require.NotContains(t, line, hidden)
			require.Contains(t, line, "visible")
		}

		sent, err := json.Marshal(value)
		require.NoError(t, err)
		require.Contains(t, string(sent), hidden, "logging must leave the value as it was")
	}
}

func TestSecretTravelsAndCompares(t *testing.T) {
	var key contract.SSHKey
	require.NoError(t, json.Unmarshal([]byte(`{"keyName":"k","public":"p","private":"a\n\"b"}`), &key))
	require.Equal(t, "a\n\"b", key.Private.Reveal())
	require.True(t, cmp.Equal(key, contract.SSHKey{KeyName: "k", Public: "p", Private: contract.NewSecret("a\n\"b").Wire()}))
	require.False(t, key.Private.Equal(contract.NewSecret("a")))
	require.True(t, contract.NewSecret("").Equal(contract.Secret{}))
	require.Error(t, json.Unmarshal([]byte(`{"private":7}`), &key))
}
