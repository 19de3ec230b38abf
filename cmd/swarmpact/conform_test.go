package main

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/conformance"
)

const asAdapter = "as-adapter"

// TestMain lets the test binary stand in for an agent or an adapter, correct or broken.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == asAgent {
		actAsAgent(os.Args[2])
	}
	if len(os.Args) != 3 || os.Args[1] != asAdapter {
		os.Exit(m.Run())
	}
	if os.Args[2] == "own" {
		os.Args = []string{"swarmpact", "adapter"}
		main()
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var answer strings.Builder
		_ = conformance.ServeAdapter(strings.NewReader(lines.Text()), &answer)
		reply := strings.TrimSpace(answer.String())
		switch atExpiry := strings.Contains(lines.Text(), `"now":1798189500000`); {
		case os.Args[2] == "unsupported":
			reply = `{"unsupported":true}`
		case os.Args[2] == "rubbish":
			reply = "Listening on stdin"
		case os.Args[2] == "wrong" && atExpiry:
			reply = `{"fresh":true}`
		case os.Args[2] == "crash" && atExpiry:
			fmt.Fprintln(os.Stderr, "out of cheese")
			os.Exit(3)
		case os.Args[2] == "hang" && atExpiry:
			time.Sleep(time.Minute)
		}
		fmt.Print(reply, "\r\n")
	}
	if os.Args[2] == "chatty" {
		fmt.Println("{}")
	}
}

func conformWith(t *testing.T, behaviour string, flags ...string) result {
	t.Helper()
	r := tool(t, "", append(append([]string{"conform"}, flags...), "--", os.Args[0], asAdapter, behaviour)...)
	r.stdout = strings.Join(strings.Fields(r.stdout), " ")
	return r
}

func TestConformPassesOurOwnAdapter(t *testing.T) {
	r := conformWith(t, "own", "--filter", "^[^l]|^large/members") // the adapter's own tests run the rest of large
	require.Equal(t, 0, r.status, r.stdout)
	require.Regexp(t, `^suite passed failed unsupported known .* examples 6 0 0 0 .* total \d{4} 0 0 0$`, r.stdout)
}

func TestConformExplainsFailures(t *testing.T) {
	for behaviour, want := range map[string][]string{
		"wrong":       {"FAIL fresh/at-expiry why: fresh when", "reply.fresh want false got true", "total 13 1 0 0"},
		"crash":       {"FAIL fresh/at-expiry", "ended without a reply (exit status 3)", "out of cheese", "total 13 1 0 0"},
		"hang":        {"FAIL fresh/at-expiry", "no reply within 3s", "flush", "total 13 1 0 0"},
		"rubbish":     {`not a JSON object: "Listening on stdin"`, "broke down 3 times; 11 vectors were not run", "total 0 3 0 0"},
		"chatty":      {"answers no request", "total 14 0 0 0"},
		"unsupported": {"total 0 0 14 0", "No vector passed"},
	} {
		t.Run(behaviour, func(t *testing.T) {
			t.Parallel()
			timeout := "1m"
			if behaviour == "hang" {
				timeout = "3s"
			}
			r := conformWith(t, behaviour, "--filter", "^fresh/", "--timeout", timeout)
			require.Equal(t, 1, r.status)
			for _, text := range want {
				require.Contains(t, r.stdout, text)
			}
		})
	}
}

func TestConformCountsKnownFailuresApart(t *testing.T) {
	known := save(t, "known.txt", "\ufeff# ours\r\nfresh/at-expiry # off by one\r\n\r\nfresh/at-skew\r\nexamples/worker\r\n")
	r := conformWith(t, "wrong", "--filter", "^fresh/", "--known-failures", known)
	require.Equal(t, 0, r.status)
	require.Contains(t, r.stdout, "NOTE fresh/at-skew passes")
	require.Contains(t, r.stdout, "total 13 0 0 1")

	require.Equal(t, 1, conformWith(t, "wrong", "--filter", "^fresh/at-expiry$", "--known-failures", known).status, "nothing passed")
}

func TestConformRefusesAWrongCall(t *testing.T) {
	for want, r := range map[string]result{
		"line 2: there is no vector": conformWith(t, "own", "--known-failures", save(t, "known.txt", "\nfresh/typo")),
		"matches no vector":          conformWith(t, "own", "--filter", "^nothing"),
		"--filter: error parsing":    conformWith(t, "own", "--filter", "("),
		"cannot start the adapter":   tool(t, "", "conform", "--", filepath.Join(t.TempDir(), "missing")),
	} {
		require.Equal(t, 2, r.status, want)
		require.Contains(t, r.stderr, want)
	}
}

func TestVectorsAreWrittenAsEmbedded(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "vectors")
	require.Equal(t, 0, tool(t, "", "vectors", dir).status)
	require.Equal(t, 0, tool(t, "", "vectors", dir).status, "the same files again")

	edited := filepath.Join(dir, "fresh.json")
	require.NoError(t, os.WriteFile(edited, []byte("mine"), 0o600))
	require.Contains(t, tool(t, "", "vectors", dir).stderr, "pass --force")
	require.Equal(t, 0, tool(t, "", "vectors", "--force", dir).status)

	names, err := fs.Glob(swarmpact.Testdata(), "vectors/*")
	require.NoError(t, err)
	for _, name := range names {
		want, err := fs.ReadFile(swarmpact.Testdata(), name)
		require.NoError(t, err)
		got, err := os.ReadFile(filepath.Join(dir, filepath.Base(name)))
		require.NoError(t, err)
		require.True(t, string(want) == string(got), name)
	}
}

func TestSchemaIsTheEmbeddedOne(t *testing.T) {
	want, err := fs.ReadFile(swarmpact.Testdata(), "schemas/target-set.json")
	require.NoError(t, err)
	require.Equal(t, result{0, string(want), ""}, tool(t, "", "schema", "target-set"))
}
