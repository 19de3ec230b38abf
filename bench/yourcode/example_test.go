// Package yourcode_test runs the examples of docs/your-code.md, some of which need other people's libraries.
package yourcode_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	burntsushi "github.com/BurntSushi/toml"
	"github.com/go-playground/validator/v10"
	goccy "github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	pelletier "github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	_ "modernc.org/sqlite"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

func samples(tokens map[string]contract.Secret, use func(contract.NodeMetricsSample)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<10))
		request, invalid := validate.Parse[contract.MetricsSampleRequest](body)
		if err != nil || invalid != nil {
			http.Error(w, "invalid request", http.StatusBadRequest)
			return
		}
		if !request.NodeToken.Equal(tokens[request.NodeID]) { // a valid request's token is never empty
			http.Error(w, "unknown node or wrong token", http.StatusUnauthorized)
			return
		}
		use(request.Sample)
		reply, _ := validate.Marshal(contract.MetricsSampleResponse{Accepted: true}) // it is valid
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply)
	}
}

func TestHandler(t *testing.T) {
	var got []contract.NodeMetricsSample
	router := http.NewServeMux()
	router.Handle("POST "+contract.MetricsSampleEndpoint,
		samples(map[string]contract.Secret{"n1": contract.NewSecret("right")}, func(s contract.NodeMetricsSample) { got = append(got, s) }))
	const sample = `"sample":{"timestamp":7,"cpuUsagePercent":0,"memoryUsedMB":0,"memoryAvailableMB":0}}`
	for start, want := range map[string]int{
		`{"nodeId":"n1","nodeToken":"right",`: 200, `{"nodeId":"n1","nodeToken":"wrong",`: 401,
		`{"nodeId":"n2","nodeToken":"right",`: 401, `{"nodeId":"n2","nodeToken":"",`: 400,
	} {
		reply := httptest.NewRecorder()
		router.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPost, contract.MetricsSampleEndpoint, strings.NewReader(start+sample)))
		require.Equal(t, want, reply.Code, start)
	}
	require.Equal(t, []contract.NodeMetricsSample{{Timestamp: 7}}, got)
}

func save(ctx context.Context, db *sql.DB, nodeID string, o contract.ObservationV2) error {
	data, err := validate.Marshal(o)
	if err == nil {
		_, err = db.ExecContext(ctx, `INSERT INTO observations (node, document) VALUES ($1, $2)`, nodeID, string(data))
	}
	return err
}

func load(ctx context.Context, db *sql.DB, nodeID string) (contract.ObservationV2, error) {
	var data []byte
	if err := db.QueryRowContext(ctx, `SELECT document FROM observations WHERE node = $1`, nodeID).Scan(&data); err != nil {
		return contract.ObservationV2{}, err
	}
	return validate.Parse[contract.ObservationV2](data)
}

func TestSQL(t *testing.T) {
	db, err := sql.Open("sqlite", t.TempDir()+"/db")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `CREATE TABLE observations (node TEXT, document TEXT)`)
	require.NoError(t, err)

	want := contract.NewObservationV2Worker("w1").Stamped("session", 1, 7)
	require.NoError(t, save(t.Context(), db, "n1", want))
	got, err := load(t.Context(), db, "n1")
	require.NoError(t, err)
	require.Equal(t, want, got)

	_, err = db.ExecContext(t.Context(), `INSERT INTO observations (node) VALUES ($1)`, contract.NewSecret("hunter2"))
	require.ErrorContains(t, err, "Reveal")
}

func Example_logging() {
	logger := slog.New(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}}))
	request := contract.ActionResultRequest{NodeID: "n1", NodeToken: contract.NewSecret("hunter2").Wire()}
	logger.Info("queued", "batch", []any{request}) // …"nodeId":"n1","nodeToken":"[redacted]"…
	// Output: {"level":"INFO","msg":"queued","batch":[{"nodeId":"n1","nodeToken":"[redacted]","actionId":"","status":""}]}
}

func Example_validator() {
	type upload struct {
		Key    contract.Secret `validate:"required,min=16"`
		Sample contract.NodeMetricsSample
	}
	v := validator.New()
	validate.Register(v) // for gin: binding.Validator.Engine().(*validator.Validate)
	problems, _ := errors.AsType[validator.ValidationErrors](v.Struct(upload{Sample: contract.NodeMetricsSample{MemoryUsedMB: -1}}))
	for _, p := range problems {
		fmt.Println(p.Field(), p.Tag()) // "Key required", then "memoryUsedMB range"
	}
	// Output:
	// Key required
	// memoryUsedMB range
}

func TestComparing(t *testing.T) {
	want := contract.ClusterNodeData{
		SSHKeys: []contract.SSHKey{{KeyName: "deploy", Private: contract.NewSecret("hunter2").Wire()}}, RequiredDebianPackages: []string{"curl"},
	}
	got := want
	got.SSHKeys = []contract.SSHKey{{KeyName: "deploy", Private: contract.NewSecret("hunter2").Wire()}}

	require.Empty(t, cmp.Diff(want, got))
	require.Equal(t, want, got)
	require.EqualValues(t, []string{"curl"}, got.RequiredDebianPackages) // its type is contract.List[string]

	got.SSHKeys[0].Private = contract.NewSecret("hunter3").Wire()
	require.NotEqual(t, want, got)
	require.NotEmpty(t, cmp.Diff(want, got))
}

func TestOtherEncodersReadASecretAndNeverWriteOne(t *testing.T) {
	type config struct {
		Token contract.Secret `toml:"token,omitempty" yaml:"token,omitempty" bson:"token,omitempty"`
	}
	for name, encode := range map[string]func(any) ([]byte, error){
		"BurntSushi": burntsushi.Marshal, "pelletier": pelletier.Marshal, "goccy": goccy.Marshal, "bson": bson.Marshal,
	} {
		data, err := encode(config{contract.NewSecret("hunter2")})
		require.ErrorContains(t, err, "Reveal", name)
		require.NotContains(t, string(data), "hunter2", name)
	}
	var read [3]config
	require.NoError(t, burntsushi.Unmarshal([]byte(`token = "hunter2"`), &read[0]))
	require.NoError(t, pelletier.Unmarshal([]byte(`token = "hunter2"`), &read[1]))
	require.NoError(t, goccy.Unmarshal([]byte(`token: hunter2`), &read[2]))
	for _, c := range read {
		require.Equal(t, "hunter2", c.Token.Reveal())
	}
}

func TestThePageShowsThisCode(t *testing.T) {
	page, err := os.ReadFile("../../docs/your-code.md")
	require.NoError(t, err)
	source, err := os.ReadFile("example_test.go")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?ms)^```go\n(.*?)^```$").FindAllSubmatch(page, -1)
	require.Len(t, blocks, 5)
	for _, block := range blocks {
		require.Contains(t, strings.ReplaceAll(string(source), "\t", ""), strings.ReplaceAll(string(block[1]), "\t", ""))
	}
}
