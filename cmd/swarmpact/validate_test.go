package main

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
)

func jsonOf(t *testing.T, value any) string {
	t.Helper()
	data, err := json.MarshalIndent(value, "", "  ")
	require.NoError(t, err)
	return string(data) + "\n"
}

func TestValidateJudgesEveryFile(t *testing.T) {
	const kind = "action-result-response"
	good, bad, gone := save(t, "good.json", `{"accepted":true}`), save(t, "bad.json", `{"accepted":null}`), filepath.Join(t.TempDir(), "gone.json")

	require.Equal(t, result{0, "standard input: valid\n", ""}, tool(t, `{"accepted":true}`, "validate", kind))
	require.Equal(t, result{1, "standard input: $.accepted: is required (required)\n" + good + ": valid\n", ""}, tool(t, "{}", "validate", kind, "-", good))

	r := tool(t, "", "validate", kind, gone, bad)
	require.Equal(t, 2, r.status)
	require.Contains(t, r.stderr, gone)
	require.Equal(t, bad+": $.accepted: must be true or false (type)\n", r.stdout)

	r = tool(t, "{}", "validate", "--json", kind, "-", good)
	lines := strings.Split(r.stdout, "\n")
	require.Equal(t, 1, r.status)
	require.JSONEq(t, `{"file":"-","valid":false,"problems":[{"path":"$.accepted","rule":"required","message":"is required"}]}`, lines[0])
	require.JSONEq(t, fmt.Sprintf(`{"file":%q,"valid":true,"problems":[]}`, good), lines[1])
}

func TestValidateBindsReceipts(t *testing.T) {
	const kind = "observation-v2-response"
	request, receipt := wiretest.Request(), jsonOf(t, wiretest.Receipt())
	require.Equal(t, 0, tool(t, receipt, "validate", kind, "--request", save(t, "r.json", jsonOf(t, request))).status)

	request.NodeID = "node-2"
	require.Equal(t, result{1, "standard input: $.nodeId: must match the request (binding)\n", ""},
		tool(t, receipt, "validate", kind, "--request", save(t, "r.json", jsonOf(t, request))))

	request.NodeID = ""
	r := tool(t, receipt, "validate", kind, "--request", save(t, "r.json", jsonOf(t, request)))
	require.Equal(t, 2, r.status)
	require.Contains(t, r.stderr, "r.json: $.nodeId: must be")
	require.NotContains(t, r.stderr, wiretest.Token)
}

func TestWrongCalls(t *testing.T) {
	for args, want := range map[string]string{
		"validate":                                     "cluster-node",
		"validate nope":                                "\n  service-descriptor",
		"validate target-set --nope":                   "unknown flag: --nope",
		"validate target-set - -":                      "only once",
		"validate target-set .":                        "is a directory",
		"validate target-set --request x":              "only with the kind observation-v2-response",
		"validate observation-v2-response --request -": "only once",
		"digest node-action":                           "\n  manager-snapshot",
		"digest target-set a b":                        `unexpected argument "b"`,
		"schema nope":                                  "\n  target-set",
		"vectors":                                      "name one folder",
		"conform":                                      "name the adapter's command",
		"valdate":                                      "Did you mean this?",
	} {
		r := tool(t, "", strings.Fields(args)...)
		require.Equal(t, 2, r.status, args)
		require.Contains(t, r.stderr, want, args)
		require.Empty(t, r.stdout, args)
	}
}

func TestDigest(t *testing.T) {
	// From testdata/vectors/examples.json.
	const (
		worker = `{"schemaVersion":2,"reporterSessionId":"7f3c2a9e-5b1d-4c8e-9a60-2d4f8b7e1c35","observationSequence":1,` +
			`"observedAt":1798189200000,"state":"member","localSwarmNodeId":"mkkda8qgl18u9muowsqgl6e3l","controlAvailable":false}`
		want = "sha256:b2b2c8c44bfd7df368928dfdddb70e30971da4f66241845cfeea9b07684dfaa6"
	)
	require.Equal(t, result{0, want + "\n", ""}, tool(t, worker, "digest", "observation-v2"))
	input := tool(t, "", "digest", "observation-v2", "--input", save(t, "o.json", worker)).stdout
	require.Equal(t, want, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(input))))

	require.Equal(t, result{1, "", "standard input: $.schemaVersion: must be 2 (enum)\n"},
		tool(t, strings.Replace(worker, ":2,", ":3,", 1), "digest", "observation-v2"))
	r := tool(t, `{"schemaVersion":1,"state":"unavailable","cloudlyClusterId":"c","generation":0,"changedAt":0,"reason":"stale"}`, "digest", "target-set")
	require.Equal(t, 1, r.status)
	require.Contains(t, r.stderr, "only a ready target set has a digest")
}

func TestCommonMistakesAreNamed(t *testing.T) {
	const head = `{"name": "web", "image": "app:1", "labels": {}, "networks": [], "networkAlias": "", "ports": [], "secrets": `
	mode := func(n string) string {
		return head + `[{"secret": "key", "file": {"name": "key", "mode": ` + n + `}}]}`
	}
	for text, want := range map[string]string{
		mode("600"): "$.secrets[0].file.mode: must be from 0 to 511; the number is decimal, and octal 600 is 384 (range)",
		mode("755"): "$.secrets[0].file.mode: must be from 0 to 511; the number is decimal, and octal 755 is 493 (range)",
		mode("999"): "$.secrets[0].file.mode: must be from 0 to 511; the number is decimal (range)",
		head + `[], "resources": {"volumeMounts": [{"hostFsPath": "C:\\data", "containerFsPath": "/data"}]}}`: "hostFsPath: must start with /",
		"// shop front\n" + head + "[]}": "line 1, column 1, a comment is not allowed (syntax)",
		head + "[]\n,}":                  "line 2, column 1, a trailing comma is not allowed (syntax)",
	} {
		r := tool(t, text, "validate", "service-descriptor")
		require.Equal(t, 1, r.status, text)
		require.Contains(t, r.stdout, want)
	}
}

func TestDigestDoesNotBlameTheDigestThatItIsToCompute(t *testing.T) {
	document := contract.SnapshotDocument{SwarmClusterID: "c1", Snapshot: *wiretest.Snapshot()}
	document.Snapshot.SnapshotDigest, document.Snapshot.Nodes[0].Role = "", "boss"
	require.Equal(t, result{1, "", `standard input: $.snapshot.nodes[0].role: must be one of "manager", "worker" (enum)` + "\n"},
		tool(t, jsonOf(t, document), "digest", "manager-snapshot"))
}

func units(order binary.AppendByteOrder, text []uint16) string {
	var data []byte
	for _, unit := range text {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	set := wiretest.TargetSet()
	set.Targets[0].NodeName = "é🐳"
	plain := jsonOf(t, set)
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	wide := utf16.Encode([]rune("\ufeff" + windows))

	want := tool(t, plain, "digest", "target-set")
	require.Equal(t, 0, want.status)
	for name, saved := range map[string]string{
		"CRLF": windows, "byte order mark": "\ufeff" + plain,
		"UTF-16LE": units(binary.LittleEndian, wide), "UTF-16BE": units(binary.BigEndian, wide),
	} {
		require.Equal(t, want, tool(t, saved, "digest", "target-set"), name)
	}

	whale := units(binary.LittleEndian, []uint16{0xd83d, 0xdc33})
	for name, broken := range map[string]string{
		"half a pair": strings.Replace(units(binary.LittleEndian, wide), whale, whale[:2], 1),
		"odd length":  units(binary.LittleEndian, wide) + " ",
		"no mark":     units(binary.LittleEndian, wide[1:]),
		"Latin-1":     strings.Replace(plain, "é", "\xe9", 1),
	} {
		r := tool(t, broken, "validate", "target-set")
		require.Equal(t, 1, r.status, name)
		require.Contains(t, r.stdout, "(syntax)", name)
	}
}

type endless struct{ served int }

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	e.served += len(p)
	return len(p), nil
}

func TestAnEndlessInputIsRefused(t *testing.T) {
	for _, command := range []string{"validate", "digest"} {
		var in endless
		var out strings.Builder
		require.Equal(t, 1, run(t.Context(), []string{command, "target-set"}, &in, &out, &out))
		require.Contains(t, out.String(), "must be at most 16 MiB")
		require.Equal(t, 16<<20+1, in.served)
	}
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	for _, command := range rootCommand().Commands() {
		require.Contains(t, tool(t, "", command.Name(), "--help").stdout, "Examples:", command.Name())
	}
	require.Regexp(t, `^swarmpact version \S+\n$`, tool(t, "", "version").stdout)
	require.Equal(t, tool(t, "", "version"), tool(t, "", "--version"))
}
