package main

import (
	"context"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
	"github.com/swarmpact/swarmpact/validate"
)

const asAgent = "as-agent"

// actAsAgent runs this library's agent, without handlers, from the variables that conform-agent sets.
func actAsAgent(behaviour string) {
	token := os.Getenv("SWARMPACT_NODE_TOKEN")
	switch fmt.Println("starting"); behaviour {
	case "crash":
		os.Exit(3)
	case "leak":
		fmt.Fprintf(os.Stderr, "with %s\n%s", token, strings.Repeat("and much more\n", 1000))
	}
	duration := func(name string) time.Duration {
		d, err := time.ParseDuration(os.Getenv("SWARMPACT_"+name+"_MS") + "ms")
		if err != nil {
			panic(err)
		}
		return d
	}
	node, err := agent.New(agent.Config{
		Client: agent.ClientConfig{
			URL: os.Getenv("SWARMPACT_URL"), NodeID: os.Getenv("SWARMPACT_NODE_ID"), Token: contract.NewSecret(token), RequestTimeout: duration("REQUEST_TIMEOUT"),
		},
		ObservationInterval: duration("OBSERVATION_INTERVAL"),
		SampleInterval:      duration("SAMPLE_INTERVAL"),
		Observe: func(context.Context) (contract.ObservationV2, error) {
			return contract.NewObservationV2NotMember(), nil
		},
		Sample: func(context.Context) (contract.NodeMetricsSample, error) { return contract.NodeMetricsSample{}, nil },
	})
	if err == nil {
		err = node.Run(context.Background())
	}
	panic(err)
}

func TestConformAgent(t *testing.T) {
	t.Parallel()
	conform := func(behaviour string, flags ...string) result {
		return tool(t, "", append(append([]string{"conform-agent"}, flags...), "--", os.Args[0], asAgent, behaviour)...)
	}
	const filter = "reports/(accepted|random-session)|actions/run"
	r := conform("no handlers", "--filter", filter)
	require.Equal(t, 1, r.status)
	for _, want := range []string{
		"FAIL actions/run\n", `request: POST /spark/v1/nodes/action-result {`, `"nodeToken":"[redacted]"`,
		"lack a handler for serveZoneServiceUpdate", "output ends:\n    starting",
	} {
		require.Contains(t, r.stdout, want)
	}

	r = conform("no handlers", "--filter", filter, "--parallel", "1", "--known-failures", save(t, "known.txt", "actions/run\r\n"))
	require.Equal(t, 0, r.status, r.stdout)
	require.Regexp(t, `\ntotal +2 +0 +0 +1\n`, r.stdout)

	r = conform("leak", "--filter", "reports/accepted")
	require.Equal(t, 1, r.status)
	require.Contains(t, r.stdout, "the agent's output holds the token")

	r = conform("crash", "--parallel", "1")
	require.Equal(t, 1, r.status)
	require.Contains(t, r.stdout, "(exit status 3)")
	require.Contains(t, r.stdout, "broke down 3 times")

	require.Equal(t, 2, conform("crash", "--parallel", "0").status)
	require.Equal(t, 2, tool(t, strings.Repeat("\n", contract.MaxDocumentBytes+1), "conform-agent", "--known-failures", "-", "--", "true").status)
	require.Equal(t, 2, tool(t, "", "conform-agent").status)
	require.Equal(t, 2, tool(t, "", "conform-agent", "--", t.TempDir()).status)
}

func startController(t *testing.T) (url string, node *controllertest.Node) {
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1})
	server := controllertest.NewServer(fleet, controllertest.ServerConfig{})
	t.Cleanup(server.Close)
	return server.URL, fleet.Nodes()[0]
}

func TestConformControllerReadsTheTokenAsItIsSaved(t *testing.T) {
	url, node := startController(t)
	token := node.Token.Reveal()
	conform := func(stdin, file string) result {
		r := tool(t, stdin, "conform-controller", "--url", url+"/", "--node-id", node.NodeID, "--token-file", file, "--filter", "v2/accepted")
		require.NotContains(t, r.stdout+r.stderr, token)
		return r
	}
	utf16 := "\xff\xfe" + strings.Join(strings.Split(token+"\r\n", ""), "\x00") + "\x00"
	for _, content := range []string{token, token + "\n", "\ufeff" + token + " \r\n\r\n", utf16} {
		r := conform("", save(t, "token", content))
		require.Equal(t, 0, r.status, r.stdout+r.stderr)
	}
	require.Equal(t, 0, conform(token+"\n", "-").status)

	wrong := conform("x"+token, "-")
	require.Equal(t, 1, wrong.status)
	require.Contains(t, wrong.stdout, "Is the node enrolled, with this token?")

	for want, r := range map[string]result{
		"must be one line":         conform(token+"\n"+token, "-"),
		"--token-file is empty":    conform("\n", "-"),
		"at most 16 MiB":           conform(strings.Repeat("x", contract.MaxDocumentBytes+1), "-"),
		"cannot read --token-file": conform("", token),
	} {
		require.Equal(t, 2, r.status, want)
		require.Contains(t, r.stderr, want)
	}
}

func TestConformControllerRunsItsCommandToQueueAnAction(t *testing.T) {
	url, node := startController(t)
	conform := func(args ...string) result {
		return tool(t, node.Token.Reveal(), append([]string{"conform-controller", "--url", url, "--node-id", node.NodeID, "--token-file", "-", "--filter", "actions/(listed|pending)"}, args...)...)
	}
	r := conform()
	require.Equal(t, 0, r.status)
	require.Contains(t, r.stdout, "unsupported: the suite was given no way to queue an action")
	require.Equal(t, 1, conform("--strict").status)

	r = conform("--", os.Args[0], asAgent, "crash")
	require.Equal(t, 1, r.status)
	require.Contains(t, r.stdout, "cannot queue an action: exit status 3\n  starting")

	require.Equal(t, 2, conform(os.Args[0]).status)
	require.Equal(t, 2, conform("--", "./no-such-command").status)
}

func TestConformControllerRefusesAWrongCall(t *testing.T) {
	plain := httptest.NewServer(nil)
	defer plain.Close()
	token := save(t, "token", "not-to-be-shown")
	for want, flags := range map[string][]string{
		"give --url":             {"--token-file", token},
		"can be read only once":  {"--url", plain.URL, "--token-file", "-", "--known-failures", "-"},
		"line 1: there is no ch": {"--url", plain.URL, "--token-file", token, "--known-failures", token},
		"cannot reach":           {"--url", strings.Replace(plain.URL, "http", "https", 1), "--token-file", token},
	} {
		r := tool(t, "", append([]string{"conform-controller", "--node-id", "n1"}, flags...)...)
		require.Equal(t, 2, r.status, want)
		require.Contains(t, r.stderr, want)
		require.NotContains(t, r.stderr, "not-to-be-shown")
	}
}

func TestOpenAPIIsTheEmbeddedOne(t *testing.T) {
	want, err := fs.ReadFile(swarmpact.Testdata(), "openapi.json")
	require.NoError(t, err)
	require.Equal(t, result{0, string(want), ""}, tool(t, "", "openapi"))
}

func TestTheCurlExampleOfTheProtocolPage(t *testing.T) {
	for _, program := range []string{"sh", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			require.Empty(t, os.Getenv("SWARMPACT_REQUIRE_SERVICES"), err)
			t.Skip(err)
		}
	}
	page, err := os.ReadFile("../../docs/protocol.md")
	require.NoError(t, err)
	example := regexp.MustCompile("(?s)```sh\n(curl .*?)```.*?```json\n(.*?)```").FindSubmatch(page)
	require.NotNil(t, example)
	shown, err := validate.Parse[contract.ObservationV2Response](example[2])
	require.NoError(t, err)

	url, node := startController(t)
	shell := exec.CommandContext(t.Context(), "sh", "-c", string(example[1]))
	shell.Env = append(os.Environ(), "URL="+url, "NODE_ID="+node.NodeID, "NODE_TOKEN="+node.Token.Reveal(), "no_proxy=*")
	shell.Stderr = t.Output()
	out, err := shell.Output()
	require.NoError(t, err)
	receipt, err := validate.Parse[contract.ObservationV2Response](out)
	require.NoError(t, err)
	require.Equal(t, contract.ReceiptStateAccepted, receipt.State)
	require.EqualValues(t, shown.AcceptedAt, shown.TargetGenerationAtAcceptance)
	require.EqualValues(t, receipt.AcceptedAt, receipt.TargetGenerationAtAcceptance)
}
