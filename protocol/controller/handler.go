package controller

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

const (
	defaultBodyTimeout = 30 * time.Second

	// maxPresize is the most memory that a Content-Length gets before the bytes arrive.
	maxPresize = 64 << 10
)

// HandlerConfig sets up [NewHandler].
type HandlerConfig struct {
	// Authenticator says which node of which cluster sent a request. It is required.
	Authenticator Authenticator

	// MaxBodyBytes is the size of the largest request. The default, and the most, is 16 MiB. A manager's
	// observation takes about 160 bytes for each node of its swarm.
	MaxBodyBytes int64

	// BodyTimeout is how long a request's body may take to arrive. The default is 30 seconds. A shorter
	// ReadTimeout of the http.Server stands. It has no effect behind a ResponseWriter that hides the
	// connection from http.ResponseController.
	BodyTimeout time.Duration
}

type handler struct {
	controller *Controller
	cfg        HandlerConfig // with the defaults filled in
}

// NewHandler returns the HTTP face of a controller: the four endpoints that package contract names, all
// under /spark/. Tokens travel in the bodies, so serve it over TLS.
//
// Every answer of the protocol has status 200. Any other status has a fixed body, and its cause goes to
// [Config.Logger]: 400 for an invalid request, 401, 404, 405, 408 for a slow body, 413 for a large one,
// and 503 when the store or the authenticator fails.
func NewHandler(c *Controller, cfg HandlerConfig) (http.Handler, error) {
	if c == nil || cfg.Authenticator == nil {
		return nil, invalid("a handler needs a controller and an Authenticator")
	}
	cfg.MaxBodyBytes = cmp.Or(cfg.MaxBodyBytes, contract.MaxDocumentBytes)
	if cfg.MaxBodyBytes < 0 || cfg.MaxBodyBytes > contract.MaxDocumentBytes {
		return nil, invalid("MaxBodyBytes must be from 1 to %d, not %d", contract.MaxDocumentBytes, cfg.MaxBodyBytes)
	}
	var err error
	if cfg.BodyTimeout, err = checkSpan("BodyTimeout", cfg.BodyTimeout, defaultBodyTimeout); err != nil {
		return nil, err
	}
	return &handler{c, cfg}, nil
}

// refusal is an error that has its own HTTP status.
type refusal struct {
	status int
	cause  error
}

func (r *refusal) Error() string { return r.cause.Error() }

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.limitTime(w, r)
	var endpoint func(context.Context, []byte) ([]byte, error)
	switch r.URL.Path {
	case contract.ObservationV2Endpoint:
		endpoint = h.observationV2
	case contract.ObservationV1Endpoint:
		endpoint = h.observationV1
	case contract.MetricsSampleEndpoint:
		endpoint = h.metricsSample
	case contract.ActionResultEndpoint:
		endpoint = h.actionResult
	default:
		refuse(w, http.StatusNotFound)
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed)
		return
	}
	body, err := h.readBody(w, r)
	if err != nil {
		w.Header().Set("Connection", "close") // or the server would wait for the rest of the body
		h.fail(w, r, err)
		return
	}
	reply, err := endpoint(r.Context(), body)
	if err != nil {
		h.fail(w, r, err)
		return
	}
	write(w, http.StatusOK, reply)
}

// limitTime bounds the wait for the body. The deadline is the connection's, so it goes by the real clock.
// The server lifts it when the body ends.
func (h *handler) limitTime(w http.ResponseWriter, r *http.Request) {
	server, _ := r.Context().Value(http.ServerContextKey).(*http.Server)
	if server == nil || server.ReadTimeout <= 0 || server.ReadTimeout > h.cfg.BodyTimeout {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(h.cfg.BodyTimeout)) // not every writer can
	}
}

func (h *handler) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	var body bytes.Buffer
	var err error
	if r.ContentLength > h.cfg.MaxBodyBytes {
		err = &http.MaxBytesError{Limit: h.cfg.MaxBodyBytes}
	} else {
		body.Grow(int(min(max(r.ContentLength, 0), maxPresize)) + bytes.MinRead)
		_, err = body.ReadFrom(http.MaxBytesReader(w, r.Body, h.cfg.MaxBodyBytes))
	}
	if err == nil {
		return body.Bytes(), nil
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, &refusal{http.StatusRequestEntityTooLarge, fmt.Errorf("the body is over %d bytes", tooLarge.Limit)}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, &refusal{http.StatusRequestTimeout, errors.New("the body did not arrive in time")}
	}
	// The transport's own error can quote the bytes that it stumbled on.
	return nil, &refusal{http.StatusBadRequest, errors.New("the body broke off or is badly framed")}
}

func (h *handler) fail(w http.ResponseWriter, r *http.Request, err error) {
	status, level, message := http.StatusServiceUnavailable, slog.LevelError, "request failed"
	if refused, ok := errors.AsType[*refusal](err); ok {
		status, level, message = refused.status, slog.LevelWarn, "request refused"
	} else if r.Context().Err() != nil {
		level, message = slog.LevelWarn, "request abandoned"
	}
	h.controller.cfg.Logger.Log(r.Context(), level, message,
		"status", status, "path", r.URL.Path, "remote", r.RemoteAddr, "error", err.Error())
	refuse(w, status)
}

// refuse writes a body that depends on the status alone.
func refuse(w http.ResponseWriter, status int) {
	body, _ := json.Marshal(map[string]string{"error": refusalText(status)}) // strings always marshal
	write(w, status, body)
}

func refusalText(status int) string {
	switch status {
	case http.StatusBadRequest:
		return "invalid request"
	case http.StatusUnauthorized:
		return "unauthorized"
	case http.StatusNotFound:
		return "not found"
	case http.StatusMethodNotAllowed:
		return "method not allowed"
	case http.StatusRequestTimeout:
		return "request too slow"
	case http.StatusRequestEntityTooLarge:
		return "request too large"
	}
	return "unavailable"
}

func write(w http.ResponseWriter, status int, body []byte) {
	header := w.Header()
	header["Content-Type"] = []string{"application/json"}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // an agent that hears nothing asks again
}
