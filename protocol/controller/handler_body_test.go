package controller_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
)

const unknownLength = -1

// paddedSample returns a valid sample request of exactly size bytes.
func paddedSample(nodeToken string, size int) string {
	body := strings.Replace(bodies()[contract.MetricsSampleEndpoint], token, nodeToken, 1)
	return body + strings.Repeat(" ", size-len(body))
}

func serveBody(handler http.Handler, path string, body io.Reader, length int) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodPost, path, body), httptest.NewRecorder()
	request.ContentLength = int64(length)
	handler.ServeHTTP(reply, request)
	return reply
}

// stall sends all but the last byte of a sample. The function that it returns sends the rest, or breaks off.
func stall(handler http.Handler, body string, length int) (finish func(error) (status int)) {
	reader, writer := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- serveBody(handler, contract.MetricsSampleEndpoint, reader, length).Code
		reader.Close()
	}()
	_, _ = io.WriteString(writer, body[:len(body)-1])
	return func(err error) int {
		_, _ = io.WriteString(writer, body[len(body)-1:])
		writer.CloseWithError(err)
		return <-status
	}
}

func TestBodiesOfEverySize(t *testing.T) {
	const limit = 300_000
	_, handler := newHandler(t, controller.Config{}, controller.HandlerConfig{MaxBodyBytes: limit, MaxBytesInFlight: limit})
	for _, edge := range []int{4 << 10, 8 << 10, 64 << 10, 256 << 10, limit} {
		for size := edge - 1; size <= edge+2; size++ {
			want := http.StatusOK
			if size > limit {
				want = http.StatusRequestEntityTooLarge
			}
			for _, length := range []int{size, unknownLength, 0, 200} { // the last two as after decompressing middleware
				body := strings.Repeat(" ", size-200) + paddedSample(token, 200)[:199] + " "
				for _, reader := range []io.Reader{strings.NewReader(body), iotest.DataErrReader(strings.NewReader(body))} {
					require.Equal(t, want, serveBody(handler, contract.MetricsSampleEndpoint, reader, length).Code, "%d bytes declared as %d", size, length)
				}
			}
		}
	}
}

func TestLargeBodiesShareABudget(t *testing.T) {
	const size = 128 << 10
	member, stranger := paddedSample(token, size), paddedSample("a-guess", size)
	for _, length := range []int{size, unknownLength} {
		_, handler := newHandler(t, controller.Config{}, controller.HandlerConfig{MaxBodyBytes: 2 * size, MaxBytesInFlight: 3 * size})
		status := func(body string) int {
			return serveBody(handler, contract.MetricsSampleEndpoint, strings.NewReader(body), min(length, len(body))).Code
		}
		for _, ending := range []error{nil, io.ErrUnexpectedEOF, nil} { // each round needs all that the last one held
			first, second := stall(handler, stranger, length), stall(handler, stranger, length)
			require.Equal(t, http.StatusServiceUnavailable, status(stranger), "strangers get MaxBodyBytes together")
			require.Equal(t, http.StatusOK, status(member))

			third := stall(handler, member, length)
			unread := strings.NewReader(member)
			busy := serveBody(handler, contract.MetricsSampleEndpoint, unread, length)
			require.Equal(t, http.StatusServiceUnavailable, busy.Code)
			require.Equal(t, "1", busy.Header().Get("Retry-After"))
			require.JSONEq(t, `{"error":"unavailable"}`, busy.Body.String())
			require.GreaterOrEqual(t, unread.Len(), size-64<<10-1, "the answer does not wait for the body")
			require.Equal(t, http.StatusOK, status(paddedSample(token, 64<<10)), "a small body needs no budget")

			want := []int{http.StatusUnauthorized, http.StatusUnauthorized, http.StatusOK}
			if ending != nil {
				want = []int{http.StatusBadRequest, http.StatusBadRequest, http.StatusBadRequest}
			}
			require.Equal(t, want, []int{first(ending), second(ending), third(ending)})
		}
	}
}

func TestLargestReportPassesStalledStrangers(t *testing.T) {
	fleet := controllertest.NewFleet(controllertest.FleetConfig{Managers: 1, Workers: contract.MaxArrayLength - 1})
	_, handler := newHandler(t, controller.Config{}, controller.HandlerConfig{Authenticator: fleet.Tokens()})
	for range 32 {
		defer stall(handler, paddedSample("a-guess", 8<<10), contract.MaxDocumentBytes)(io.ErrUnexpectedEOF)
	}
	manager := fleet.Nodes()[0]
	body := manager.Body(manager.Next())
	require.Contains(t, serveBody(handler, contract.ObservationV2Endpoint, bytes.NewReader(body), len(body)).Body.String(), `"state":"accepted"`)
}

// The head of a body decides only which budget it uses.
func TestLargeBodyIsAuthenticatedOnceItIsWhole(t *testing.T) {
	tokens := controller.NewTokenAuthenticator()
	require.NoError(t, tokens.Add(node("n1"), contract.NewSecret(token)))
	_, handler := newHandler(t, controller.Config{}, controller.HandlerConfig{Authenticator: tokens})
	finish := stall(handler, paddedSample(token, 1<<20), 1<<20)
	tokens.Revoke("n1")
	require.Equal(t, http.StatusUnauthorized, finish(nil))
}
