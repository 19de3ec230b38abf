package agent_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

// These clients are built and never used.
func TestPlainHTTPOnlyToLoopback(t *testing.T) {
	for url, allowed := range map[string]bool{
		"https://controller.invalid":        true,
		"http://127.0.0.1:8080":             true,
		"http://127.8.9.10":                 true,
		"http://[::1]:8080":                 true,
		"http://[::ffff:127.0.0.1]":         true,
		"http://localhost:8080/base":        true,
		"HTTP://LOCALHOST":                  true,
		"http://controller.invalid":         false,
		"HTTP://controller.invalid":         false,
		"http://192.0.2.1":                  false,
		"http://[2001:db8::1]":              false,
		"http://0.0.0.0":                    false,
		"http://localhost.example.invalid":  false,
		"http://127.0.0.1.example.invalid":  false,
		"http://controller.invalid/[::1]:1": false,
	} {
		cfg := clientConfig(hang)
		cfg.URL = url
		_, err := agent.NewClient(cfg)
		if allowed {
			assert.NoError(t, err, url)
			continue
		}
		assert.ErrorIs(t, err, agent.ErrPlainHTTP, url)
		cfg.AllowPlainHTTP = true
		_, err = agent.NewClient(cfg)
		assert.NoError(t, err, url)
	}
}

func TestNewRefusesBadConfig(t *testing.T) {
	noop := func(context.Context, contract.NodeAction) (string, error) { return "", nil }
	for name, tt := range map[string]struct {
		change func(*agent.Config)
		want   string
	}{
		"no URL":           {func(c *agent.Config) { c.Client.URL = "" }, "URL must have the form"},
		"no scheme":        {func(c *agent.Config) { c.Client.URL = "controller.invalid:443" }, "URL must have the form"},
		"other scheme":     {func(c *agent.Config) { c.Client.URL = "ftp://controller.invalid" }, "URL must have the form"},
		"unparsable URL":   {func(c *agent.Config) { c.Client.URL = "https://u:" + token + "@h:port" }, "URL must have the form"},
		"password in URL":  {func(c *agent.Config) { c.Client.URL = "https://u:" + token + "@controller.invalid" }, "no user"},
		"query":            {func(c *agent.Config) { c.Client.URL += "?t=" + token }, "query"},
		"node id":          {func(c *agent.Config) { c.Client.NodeID = "a b" }, "NodeID"},
		"no token":         {func(c *agent.Config) { c.Client.Token = contract.Secret{} }, "Token"},
		"token's newline":  {func(c *agent.Config) { c.Client.Token = contract.NewSecret(token + "\n") }, "line break"},
		"timeout":          {func(c *agent.Config) { c.Client.RequestTimeout = -time.Second }, "RequestTimeout"},
		"TLS twice":        {func(c *agent.Config) { c.Client.TLSConfig = new(tls.Config) }, "TLSConfig"},
		"trigger interval": {func(c *agent.Config) { c.TriggerInterval = 1 }, "TriggerInterval"},
		"no unit":          {func(c *agent.Config) { c.ObservationInterval = 15 }, "ObservationInterval"},
		"interval":         {func(c *agent.Config) { c.SampleInterval = 25 * time.Hour }, "SampleInterval"},
		"source timeout":   {func(c *agent.Config) { c.SourceTimeout = -1 }, "SourceTimeout"},
		"no source":        {func(c *agent.Config) { c.Observe, c.Sample, c.Actions = nil, nil, nil }, "Observe or Sample"},
		"actions alone":    {func(c *agent.Config) { c.Sample = nil }, "needs Sample"},
		"misspelt action":  {func(c *agent.Config) { c.Actions["Reboot"] = noop }, `"Reboot"`},
		"nil handler":      {func(c *agent.Config) { c.Actions["reboot"] = nil }, "is nil"},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := agent.Config{Client: clientConfig(hang), Observe: observeWorker, Sample: sampleIdle, Actions: handlers{"reboot": noop}}
			tt.change(&cfg)
			_, err := agent.New(cfg)
			require.ErrorContains(t, err, tt.want)
			assert.ErrorIs(t, err, agent.ErrInvalid)
			assert.NotContains(t, err.Error(), token)
		})
	}
}

func TestPrintingShowsNoToken(t *testing.T) {
	cfg := agent.Config{Client: clientConfig(hang), Observe: observeWorker}
	a, err := agent.New(cfg)
	require.NoError(t, err)
	for _, verb := range []string{"%v", "%+v", "%#v", "%s"} {
		for _, value := range []any{cfg, a, newClient(t, hang)} {
			assert.NotContains(t, fmt.Sprintf(verb, value), token)
		}
	}
}
