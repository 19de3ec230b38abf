package contract_test

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/gob"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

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
		key, data.SSHKeys, data, contract.ClusterNode{Data: data},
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

// resolving is a handler as other libraries write them: it resolves a value and gives it to encoding/json.
type resolving struct {
	slog.Handler

	out *bytes.Buffer
}

func (h resolving) Handle(_ context.Context, r slog.Record) (err error) {
	for a := range r.Attrs {
		err = errors.Join(err, json.NewEncoder(h.out).Encode(a.Value.Resolve().Any()))
	}
	return err
}

func TestSlogMasksSecretsAndKeepsTheRest(t *testing.T) {
	secret := contract.NewSecret(hidden)
	type config struct {
		Name  string
		Token contract.Secret
	}
	for _, value := range append(holders(), config{"visible", secret}, map[string]any{"visible": &secret, "wire": secret.Wire()}) {
		deep := value
		for range 100 {
			deep = []any{deep}
		}
		for _, logged := range []any{value, []any{value}, map[string]any{"k": value}, struct{ V any }{value}, deep} {
			var text, asJSON, with bytes.Buffer
			slog.New(slog.NewTextHandler(&text, nil)).Info("", "v", logged, "bare", secret)
			slog.New(slog.NewJSONHandler(&asJSON, nil)).Info("", "v", logged, "bare", secret)
			slog.New(slog.NewJSONHandler(&with, nil)).With("v", logged).Info("")
			require.NotContains(t, text.String()+asJSON.String()+with.String(), hidden)
			for _, line := range []string{asJSON.String(), with.String()} {
				require.Contains(t, line, "visible")
				require.Regexp(t, `(?i)(token|private|wire)":"\[redacted]"`, line)
			}
		}
	}
	for _, value := range holders() {
		var out bytes.Buffer
		slog.New(resolving{slog.NewTextHandler(&out, nil), &out}).Info("", "v", value)
		require.NotContains(t, out.String(), hidden)
		require.Contains(t, out.String(), "visible")
		require.Contains(t, marshal(t, value), hidden, "logging must leave the value as it was")
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(line []byte) (int, error) { return f(line) }

type valuerFunc func() slog.Value

func (f valuerFunc) LogValue() slog.Value { return f() }

func TestAMessageSentWhileLoggingKeepsItsToken(t *testing.T) {
	var sent []string
	send := func() {
		sent = append(sent, marshal(t, contract.ActionResultRequest{NodeToken: contract.NewSecret(hidden).Wire()}))
		_, err := json.Marshal(contract.NewSecret(hidden))
		require.ErrorContains(t, err, "Reveal")
	}
	ship := writerFunc(func(line []byte) (int, error) { send(); return len(line), nil })
	replace := func(_ []string, a slog.Attr) slog.Attr { send(); return a }
	slog.New(slog.NewJSONHandler(ship, &slog.HandlerOptions{ReplaceAttr: replace})).
		Info("", "v", valuerFunc(func() slog.Value { send(); return slog.IntValue(1) }))
	require.GreaterOrEqual(t, len(sent), 3)
	for _, body := range sent {
		require.Contains(t, body, hidden)
	}
}

func TestSavingASecretFails(t *testing.T) {
	type config struct {
		Token contract.Secret `json:",omitzero" yaml:",omitempty"`
	}
	for name, encode := range map[string]func(any) ([]byte, error){
		"JSON":    json.Marshal,
		"JSON v2": func(v any) ([]byte, error) { return jsonv2.Marshal(v) },
		"YAML":    yaml.Marshal,
		"XML":     xml.Marshal,
		"gob":     func(v any) ([]byte, error) { return nil, gob.NewEncoder(io.Discard).Encode(v) },
	} {
		data, err := encode(config{contract.NewSecret(hidden)})
		require.ErrorContains(t, err, "Reveal", name)
		require.NotContains(t, string(data)+err.Error(), hidden, name)

		_, err = encode(config{})
		require.NoError(t, err, "%s: an empty secret has nothing to lose", name)
	}
	_, err := driver.DefaultParameterConverter.ConvertValue(contract.NewSecret(hidden))
	require.ErrorContains(t, err, "Reveal")

	for _, value := range holders() {
		_, err := yaml.Marshal(value)
		require.ErrorContains(t, err, "Reveal", "%T", value)

		sent, err := jsonv2.Marshal(value)
		require.NoError(t, err)
		require.Contains(t, string(sent), hidden)
	}
}

func TestASecretIsReadFromSettings(t *testing.T) {
	var fromJSON, fromYAML struct{ Token contract.Secret }
	require.NoError(t, json.Unmarshal([]byte(`{"token":"0123"}`), &fromJSON))
	require.NoError(t, json.Unmarshal([]byte(`{"token":null}`), &fromJSON))
	require.NoError(t, yaml.Unmarshal([]byte(`token: 0123`), &fromYAML))

	var fromFlag contract.Secret
	var usage bytes.Buffer
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(&usage)
	flags.TextVar(&fromFlag, "token", contract.NewSecret(hidden), "")
	flags.PrintDefaults()
	require.NotContains(t, usage.String(), hidden)
	require.NoError(t, flags.Parse([]string{"-token", "0123"}))

	for _, secret := range []contract.Secret{fromJSON.Token, fromYAML.Token, fromFlag} {
		require.Equal(t, "0123", secret.Reveal())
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
