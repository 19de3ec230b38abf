package controller_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/validate"
)

func TestHeartbeatOfANodeThatIsNotEnrolledGoesToTheHookAlone(t *testing.T) {
	var heard []string
	store := newSpy()
	_, handler := newHandler(t, controller.Config{Store: store, OnHeartbeat: func(id controller.Identity, m contract.NodeMetrics, info contract.NodeRuntimeInfo) {
		heard = append(heard, fmt.Sprint(id, m.ContainerCount, " ", info.SparkVersion))
	}}, controller.HandlerConfig{})
	valid := bodies()[contract.HeartbeatEndpoint]
	for body, want := range map[string]int{
		valid: http.StatusOK,
		strings.Replace(valid, token, "a-guess", 1):                        http.StatusUnauthorized,
		strings.Replace(valid, `"n1","platform"`, `"other","platform"`, 1): http.StatusBadRequest,
	} {
		require.Equal(t, want, serveBody(handler, contract.HeartbeatEndpoint, strings.NewReader(body), len(body)).Code)
	}
	require.Equal(t, []string{"{prod n1} 7 1.2.3"}, heard)
	require.Zero(t, store.commits.Load())
}

func TestRefusalsNameTheNodeWhoseTokenIsRight(t *testing.T) {
	const path, limit = contract.MetricsSampleEndpoint, 100 << 10
	valid, credentials := bodies()[path], `"nodeId":"n1","nodeToken":"`+token+`"`
	for name, test := range map[string]struct {
		method, path, body string
		readErr            error
		busy               bool
		status             int
	}{
		"a missing member":    {body: "{" + credentials + "}", status: 400},
		"credentials last":    {body: `{"x":{"nodeId":"n2"},"y":"` + strings.Repeat("y", 80<<10) + `",` + credentials + "}", status: 400},
		"escaped credentials": {body: `{"node\u0049d":"\u006e1","nodeToken":"` + token + `"}`, status: 400},
		"bad syntax":          {body: "{" + credentials + "]", status: 400},
		"a broken connection": {body: valid[:60], readErr: io.ErrUnexpectedEOF, status: 400},
		"a wrong path":        {path: "/" + token, body: valid, status: 404},
		"a wrong method":      {method: http.MethodPut, body: valid, status: 405},
		"a slow body":         {body: valid[:60], readErr: os.ErrDeadlineExceeded, status: 408},
		"a large body":        {body: paddedSample(token, limit+1), status: 413},
		"no budget":           {body: paddedSample(token, limit), busy: true, status: 503},
		"a store that fails":  {path: contract.ActionResultEndpoint, body: bodies()[contract.ActionResultEndpoint], status: 503},
	} {
		for sent, wantID := range map[string]controller.Identity{token: node("n1"), strings.ToUpper(token): {}} {
			var log bytes.Buffer
			var ids []controller.Identity
			var refusal controller.Refusal
			store := newSpy()
			store.before = func(context.Context, string) error { return errors.New("store down") }
			_, handler := newHandler(t, controller.Config{
				Store: store, Logger: slog.New(slog.NewTextHandler(&log, nil)),
				OnRefusal: func(id controller.Identity, r controller.Refusal) { ids, refusal = append(ids, id), r },
			}, controller.HandlerConfig{MaxBodyBytes: limit, MaxBytesInFlight: limit})
			if test.busy {
				defer stall(handler, paddedSample(token, limit), limit)(nil)
			}
			request := httptest.NewRequest(cmp.Or(test.method, http.MethodPost), cmp.Or(test.path, path),
				io.MultiReader(strings.NewReader(strings.Replace(test.body, token, sent, 1)), iotest.ErrReader(cmp.Or(test.readErr, io.EOF))))
			request.ContentLength = int64(len(test.body))
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, request)

			want := controller.Refusal{Status: test.status, Path: request.URL.Path, RemoteAddr: request.RemoteAddr, Err: refusal.Err}
			if test.status == 404 {
				want.Path = ""
			} else if test.path != "" && sent != token {
				want.Status = 401
			}
			require.Equal(t, want.Status, reply.Code, name)
			require.Equal(t, want, refusal, name)
			require.Equal(t, []controller.Identity{wantID}, ids, name)
			require.NotContains(t, strings.ToLower(refusal.Err.Error()+log.String()), token, name)
			if test.status == 404 || test.status == 405 {
				require.Empty(t, log.String(), name)
			} else {
				require.Equal(t, sent == token, strings.Contains(log.String(), "cluster=prod node=n1"), name)
			}
			if test.status == 400 && test.readErr == nil {
				require.ErrorAs(t, refusal.Err, new(validate.Problems), name)
			}
		}
	}
}

func TestAWrongDigestIsLoggedBesideOurs(t *testing.T) {
	s, observation := newSite(t, controller.HandlerConfig{}), manager(t, "m1", listed("m1")).Stamped("s", 1, epoch)
	body, err := validate.Marshal(observation)
	require.NoError(t, err)
	ours, theirs := string(observation.ManagerSnapshot.SnapshotDigest), "sha256:"+strings.Repeat("ab", 32)
	request := `{"nodeId":"n1","nodeToken":"` + token + `","observation":` + strings.Replace(string(body), ours, theirs, 1) + "}"
	require.Equal(t, invalidAnswer, s.post(contract.ObservationV2Endpoint, request))
	for _, want := range []string{ours, theirs, "docs/porting.md", `"node":"n1"`} {
		require.Contains(t, s.logged(), want)
	}
}
