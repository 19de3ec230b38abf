package body_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/protocol/controller/internal/body"
)

func anonymous() bool { return true }
func known() bool     { return false }

func open(limits *body.Limits, from io.Reader) *body.Body {
	return new(limits.Open(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", from)))
}

func TestReadNamesTheCause(t *testing.T) {
	limits := body.NewLimits(10, 10, time.Minute)
	for want, from := range map[error]io.Reader{
		nil:              strings.NewReader("ten bytes."),
		body.ErrTooLarge: iotest.OneByteReader(strings.NewReader("eleven byte")),
		body.ErrTooSlow:  iotest.ErrReader(os.ErrDeadlineExceeded),
		body.ErrBroken:   iotest.ErrReader(io.ErrUnexpectedEOF),
	} {
		require.ErrorIs(t, open(limits, from).Read(anonymous), want)
	}
}

func TestLargeBodiesShareTheMemory(t *testing.T) {
	const size = 100 << 10
	limits := body.NewLimits(size, 2*size, time.Minute)
	large := func() *body.Body { return open(limits, bytes.NewReader(make([]byte, size))) }
	first := large()
	require.NoError(t, first.Read(anonymous))
	require.ErrorIs(t, large().Read(anonymous), body.ErrBusy)
	require.NoError(t, large().Read(known))
	require.ErrorIs(t, large().Read(known), body.ErrBusy)
	first.Release()
	require.NoError(t, large().Read(anonymous))
}

func TestCredentialsOfASkippedBody(t *testing.T) {
	b := open(body.NewLimits(10, 10, time.Minute), strings.NewReader(`{"x":{"nodeId":"no"},"nodeId":"n1","nodeToken":"t",`+strings.Repeat("?", 1<<20)))
	b.Skip()
	nodeID, token := b.Credentials()
	require.Equal(t, []string{"n1", "t"}, []string{nodeID, token})
	require.Less(t, len(b.Bytes()), 5000)
}

// pipeListener serves in memory, so that deadlines go by synctest's clock.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { close(l); return nil }
func (pipeListener) Addr() net.Addr { return &net.UnixAddr{} }

func TestDeadlineEndsWithABodyThatMiddlewareHasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := body.NewLimits(100, 100, time.Second)
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			data, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(data))
			if b := limits.Open(w, r); r.URL.Path == "/skip" {
				b.Skip()
			} else {
				_ = b.Read(anonymous)
			}
			time.Sleep(time.Minute) // a slow store
			fmt.Fprint(w, r.Context().Err())
		})}
		listener := make(pipeListener)
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		client, conn := net.Pipe()
		listener <- conn
		replies := bufio.NewReader(client)
		for _, path := range []string{"/read", "/skip", "/read"} {
			fmt.Fprintf(client, "POST %s HTTP/1.1\r\nHost: controller\r\nContent-Length: 2\r\n\r\n{}", path)
			response, err := http.ReadResponse(replies, nil)
			require.NoError(t, err)
			reply, err := io.ReadAll(response.Body)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Equal(t, "<nil>", string(reply), path)
		}
	})
}
