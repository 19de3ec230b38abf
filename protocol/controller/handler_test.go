package controller_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/validate"
)

const token = "s3cr3t-t0k3n"

// bodies returns a valid request of the node n1 for each endpoint.
func bodies() map[string]string {
	from := `{"nodeId":"n1","nodeToken":"` + token + `",`
	observation := from + `"observation":{"schemaVersion":%d,"reporterSessionId":"s%[1]d","observationSequence":1,"observedAt":%d,"state":"not-member"}}`
	return map[string]string{
		contract.ObservationV2Endpoint: fmt.Sprintf(observation, 2, epoch),
		contract.ObservationV1Endpoint: fmt.Sprintf(observation, 1, epoch+1),
		contract.MetricsSampleEndpoint: from + `"sample":{"timestamp":1,"cpuUsagePercent":2,"memoryUsedMB":3,"memoryAvailableMB":4}}`,
		contract.ActionResultEndpoint:  from + `"actionId":"a","status":"running"}`,
		contract.HeartbeatEndpoint: from + `"metrics":{"cpuUsagePercent":2,"memoryUsedMB":3,"memoryAvailableMB":4,"diskUsedGB":5,"diskAvailableGB":6,"containerCount":7,"timestamp":1},` +
			`"runtimeInfo":{"runtime":"spark","nodeId":"n1","platform":"linux","arch":"amd64","sparkVersion":"1.2.3","cloudlyConnectionStatus":"connected","dockerAvailable":true,"checkedAt":1}}`,
	}
}

// newHandler returns a controller and its handler, which by default admits only n1.
func newHandler(t *testing.T, cfg controller.Config, handlerCfg controller.HandlerConfig) (*controller.Controller, http.Handler) {
	if handlerCfg.Authenticator == nil {
		tokens := controller.NewTokenAuthenticator()
		require.NoError(t, tokens.Add(node("n1"), contract.NewSecret(token)))
		handlerCfg.Authenticator = tokens
	}
	c := newController(t, cfg)
	handler, err := controller.NewHandler(c, handlerCfg)
	require.NoError(t, err)
	return c, handler
}

// site is a controller on a loopback server. No test may leave the token in its log.
type site struct {
	*controller.Controller
	t      *testing.T
	server *httptest.Server
	store  *spy
	log    bytes.Buffer
}

func newSite(t *testing.T, cfg controller.HandlerConfig, adjust ...func(*http.Server)) *site {
	s := &site{t: t, store: newSpy()}
	var handler http.Handler
	logger := slog.New(slog.NewJSONHandler(&s.log, nil))
	s.Controller, handler = newHandler(t, controller.Config{Store: s.store, Now: epoch.Time, Logger: logger}, cfg)
	s.server = httptest.NewUnstartedServer(handler)
	s.server.Config.ErrorLog = slog.NewLogLogger(logger.Handler(), slog.LevelError)
	for _, f := range adjust {
		f(s.server.Config)
	}
	s.server.Start()
	t.Cleanup(func() { require.NotContains(t, s.logged(), token) })
	return s
}

// logged ends the server and returns its log.
func (s *site) logged() string {
	s.server.Close()
	return s.log.String()
}

// post returns the status and the body.
func (s *site) post(path, body string) string {
	s.t.Helper()
	response, err := s.server.Client().Post(s.server.URL+path, "application/json", strings.NewReader(body))
	require.NoError(s.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(reply))
}

// raw sends the bytes, leaves the connection open, and returns the status and the body.
func (s *site) raw(method, path, rest string) (string, http.Header) {
	s.t.Helper()
	conn, err := net.Dial("tcp", s.server.Listener.Addr().String())
	require.NoError(s.t, err)
	defer conn.Close()
	require.NoError(s.t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	_, err = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: controller\r\n%s", method, path, rest)
	require.NoError(s.t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, "application/json", response.Header.Get("Content-Type"))
	return fmt.Sprint(response.StatusCode, " ", string(body)), response.Header
}

const (
	invalidAnswer      = `400 {"error":"invalid request"}`
	unauthorizedAnswer = `401 {"error":"unauthorized"}`
	tooSlowAnswer      = `408 {"error":"request too slow"}`
	tooLargeAnswer     = `413 {"error":"request too large"}`
	unavailableAnswer  = `503 {"error":"unavailable"}`
)

// receiptFor posts a V2 request, and checks that the answer is a receipt for it under status 200.
func (s *site) receiptFor(body string) contract.ObservationV2Response {
	s.t.Helper()
	request, err := validate.Parse[contract.ObservationV2Request]([]byte(body))
	require.NoError(s.t, err)
	receipt, err := validate.ParseReceipt([]byte(strings.TrimPrefix(s.post(contract.ObservationV2Endpoint, body), "200 ")), request)
	require.NoError(s.t, err)
	return receipt
}

func TestEndpoints(t *testing.T) {
	s, valid := newSite(t, controller.HandlerConfig{}), bodies()
	send := func(path string) string { return s.post(path, valid[path]) }
	require.Equal(t, contract.ReceiptStateAccepted, s.receiptFor(valid[contract.ObservationV2Endpoint]).State)
	require.Equal(t, `200 {"accepted":true,"acceptedSequence":1,"targetGeneration":1800000000000}`, send(contract.ObservationV1Endpoint))
	require.Equal(t, contract.RejectionCodeSessionRetired, s.receiptFor(valid[contract.ObservationV2Endpoint]).Code)

	require.Equal(t, `200 {"accepted":false,"message":"unknown action"}`, send(contract.ActionResultEndpoint))
	require.NoError(t, errorOf(s.Enqueue(t.Context(), node("n1"), "reboot", controller.EnqueueOptions{ID: "a"})))
	require.JSONEq(t, `{"accepted":true,"pendingActions":[{"id":"a","nodeId":"n1","actionName":"reboot","status":"pending","requestedAt":1800000000000}]}`,
		strings.TrimPrefix(send(contract.MetricsSampleEndpoint), "200 "))
	require.Equal(t, `200 {"accepted":true}`, send(contract.ActionResultEndpoint))
	require.Equal(t, `200 {"accepted":true}`, send(contract.MetricsSampleEndpoint))
	require.Empty(t, s.logged())
}

func TestScopeComesFromTheAuthenticator(t *testing.T) {
	scope := controller.Identity{ClusterID: "elsewhere", NodeID: "real-name"}
	s := newSite(t, controller.HandlerConfig{Authenticator: controller.AuthenticatorFunc(
		func(context.Context, string, contract.Secret) (controller.Identity, error) { return scope, nil })})
	require.Equal(t, "n1", s.receiptFor(bodies()[contract.ObservationV2Endpoint]).NodeID)
	require.ElementsMatch(t, []string{"head", "node/real-name"}, storedKeys(t, s.store, "cluster/elsewhere"))
	require.Empty(t, storedKeys(t, s.store, "cluster/prod"))
}

func TestBadRequestsGetFixedAnswersAndReachNoStore(t *testing.T) {
	t.Parallel()
	s := newSite(t, controller.HandlerConfig{MaxBodyBytes: 1000})
	for path, valid := range bodies() {
		edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(valid) }
		for body, want := range map[string]string{
			"":                        invalidAnswer,
			"null":                    invalidAnswer,
			token:                     invalidAnswer,
			`"` + token + `"`:         invalidAnswer,
			strings.Repeat("[", 1000): invalidAnswer,
			valid[:len(valid)-1]:      invalidAnswer,
			valid + token:             invalidAnswer,

			edit(token+`",`, token):                                                 invalidAnswer,
			edit(token, token+" "):                                                  invalidAnswer,
			edit(token, token+"\xff"):                                               invalidAnswer,
			edit(token, token+`\q`):                                                 invalidAnswer,
			edit(`"`+token+`"`, token):                                              invalidAnswer,
			edit(`"`+token+`"`, `["`+token+`"]`):                                    invalidAnswer,
			edit(`"nodeId"`, `"`+token+`":1,"`+token+`":1,"nodeId"`):                invalidAnswer,
			edit(`"nodeId"`, `"`+token+`"`):                                         invalidAnswer,
			edit("nodeToken", "nodetoken"):                                          invalidAnswer,
			edit(`"nodeId"`, `"nodeToken":"`+token+`","nodeId"`):                    invalidAnswer,
			edit(`"n1"`, `"`+token+`!"`):                                            invalidAnswer,
			edit("not-member", token, "running", token, `:2,"m`, `:"`+token+`","m`): invalidAnswer,

			edit(token, token+"x"):         unauthorizedAnswer,
			edit("n1", "n2"):               unauthorizedAnswer,
			edit("n1", token, token, "n1"): unauthorizedAnswer,

			fmt.Sprintf("%1001s", valid): tooLargeAnswer,
		} {
			require.Equal(t, want, s.post(path, body), "%s %q", path, body)
		}

		answer, _ := s.raw("POST", path, fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%1001s\r\n", 1001, valid))
		require.Equal(t, tooLargeAnswer, answer, "without a length, and without an end")
		answer, _ = s.raw("POST", path, "Content-Length: 1001\r\n\r\n")
		require.Equal(t, tooLargeAnswer, answer, "before any of the body")
		answer, _ = s.raw("POST", path, "Transfer-Encoding: chunked\r\n\r\n"+token+"\r\n")
		require.Equal(t, invalidAnswer, answer)
		wrong := edit(token, "a-guess")
		answer, header := s.raw("POST", path, fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(wrong), wrong))
		require.Equal(t, unauthorizedAnswer, answer)
		require.Equal(t, "NodeToken", header.Get("WWW-Authenticate"))
		answer, header = s.raw("GET", path, "\r\n")
		require.Equal(t, `405 {"error":"method not allowed"}`, answer)
		require.Equal(t, "POST", header.Get("Allow"))
		require.Equal(t, `404 {"error":"not found"}`, s.post(path+"/"+token, valid))
	}
	require.Zero(t, s.store.calls())

	require.Equal(t, contract.ReceiptStateAccepted, s.receiptFor(fmt.Sprintf("%1000s", bodies()[contract.ObservationV2Endpoint])).State)
	require.Contains(t, s.logged(), "$.observation.state", "the problems go to the log")
}

func TestDefaultBodyLimit(t *testing.T) {
	s := newSite(t, controller.HandlerConfig{})
	valid := bodies()[contract.MetricsSampleEndpoint]
	require.Equal(t, `200 {"accepted":true}`, s.post(contract.MetricsSampleEndpoint, valid+strings.Repeat(" ", 16<<20-len(valid))))
	answer, _ := s.raw("POST", contract.MetricsSampleEndpoint, fmt.Sprintf("Content-Length: %d\r\n\r\n", 16<<20+1))
	require.Equal(t, tooLargeAnswer, answer)
}

func TestSlowBodies(t *testing.T) {
	t.Parallel()
	const short = 200 * time.Millisecond
	for name, s := range map[string]*site{
		"BodyTimeout": newSite(t, controller.HandlerConfig{BodyTimeout: short}),
		"ReadTimeout": newSite(t, controller.HandlerConfig{}, func(s *http.Server) { s.ReadHeaderTimeout, s.ReadTimeout = time.Minute, short }),
	} {
		for path, valid := range bodies() {
			answer, _ := s.raw("POST", path, fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(valid)+1, valid))
			require.Equal(t, tooSlowAnswer, answer, name)
		}
		require.Zero(t, s.store.calls())
	}
}

func TestBodyTimeoutEndsWithTheBody(t *testing.T) {
	t.Parallel()
	s := newSite(t, controller.HandlerConfig{BodyTimeout: 300 * time.Millisecond})
	s.store.before = func(context.Context, string) error {
		time.Sleep(600 * time.Millisecond)
		return nil
	}
	require.Equal(t, `200 {"accepted":true}`, s.post(contract.MetricsSampleEndpoint, bodies()[contract.MetricsSampleEndpoint]))
}

func TestFailuresGet503(t *testing.T) {
	answering := func(id controller.Identity, err error) *site {
		return newSite(t, controller.HandlerConfig{Authenticator: controller.AuthenticatorFunc(
			func(context.Context, string, contract.Secret) (controller.Identity, error) { return id, err })})
	}
	storeDown := newSite(t, controller.HandlerConfig{})
	storeDown.store.before = func(context.Context, string) error { return errors.New("connection refused") }
	for cause, s := range map[string]*site{
		"connection refused":                   storeDown,
		"authenticator: select [redacted]: no": answering(node("n1"), errors.New("select "+token+": no")),
		"the cluster id must be":               answering(controller.Identity{}, nil),
	} {
		for path, valid := range bodies() {
			require.Equal(t, unavailableAnswer, s.post(path, valid), cause)
		}
		require.Equal(t, s == storeDown, s.store.calls() > 0, cause)
		require.Contains(t, s.logged(), cause)
	}
}

func TestNewHandlerRefusesBadSettings(t *testing.T) {
	c, tokens := newController(t, controller.Config{}), controller.NewTokenAuthenticator()
	for i, err := range []error{
		errorOf(controller.NewHandler(nil, controller.HandlerConfig{Authenticator: tokens})),
		errorOf(controller.NewHandler(c, controller.HandlerConfig{Authenticator: tokens, MaxBodyBytes: -1})),
		errorOf(controller.NewHandler(c, controller.HandlerConfig{Authenticator: tokens, MaxBodyBytes: 16<<20 + 1})),
		errorOf(controller.NewHandler(c, controller.HandlerConfig{Authenticator: tokens, BodyTimeout: -1})),
		errorOf(controller.NewHandler(c, controller.HandlerConfig{Authenticator: tokens, MaxBytesInFlight: 16<<20 - 1})),
	} {
		require.ErrorIs(t, err, controller.ErrInvalid, i)
	}
}

func FuzzHandler(f *testing.F) {
	for _, body := range bodies() {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		store := newSpy()
		_, handler := newHandler(t, controller.Config{Store: store, Now: epoch.Time}, controller.HandlerConfig{})
		for path := range bodies() {
			reply, calls := httptest.NewRecorder(), store.calls()
			handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body)))
			require.True(t, json.Valid(reply.Body.Bytes()))
			if reply.Code != http.StatusOK {
				require.Contains(t, []string{invalidAnswer, unauthorizedAnswer}, fmt.Sprint(reply.Code, " ", reply.Body))
				require.Equal(t, calls, store.calls())
			}
		}
	})
}
