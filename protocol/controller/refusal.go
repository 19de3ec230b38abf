package controller

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/swarmpact/swarmpact/protocol/controller/internal/body"
)

const (
	// retryAfter is how many seconds a sender is asked to wait when too many large bodies are in flight.
	retryAfter = "1"

	// challenge is the scheme that a 401 must name. It is not Bearer, since the token belongs in the body.
	challenge = "NodeToken"
)

// Refusal describes an HTTP request that got an error status. It never holds a token.
type Refusal struct {
	// Status is the response's status code, such as 400.
	Status int

	// Path is the endpoint. It is empty for status 404, because an unknown path could contain anything, even a token.
	Path string

	// RemoteAddr is the sender's network address, as in http.Request.
	RemoteAddr string

	// Err is the cause. For an invalid document it wraps the validate.Problems.
	Err error
}

// statusError is an error that has its own HTTP status. Any other error is a failure of the controller.
type statusError struct {
	status int
	error
}

func (e *statusError) Unwrap() error { return e.error }

var (
	errNotFound  = &statusError{http.StatusNotFound, errors.New("the path is not an endpoint")}
	errBadMethod = &statusError{http.StatusMethodNotAllowed, errors.New("the method is not POST")}
)

func bodyStatus(err error) int {
	switch {
	case errors.Is(err, body.ErrBusy):
		return http.StatusServiceUnavailable
	case errors.Is(err, body.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, body.ErrTooSlow):
		return http.StatusRequestTimeout
	}
	return http.StatusBadRequest
}

// refuse tells the log and the hook of an error, and answers with a body that depends on the status alone.
func (q *request) refuse(err error) {
	ctx, cfg := q.r.Context(), &q.controller.cfg
	refusal := Refusal{Status: http.StatusServiceUnavailable, Path: q.r.URL.Path, RemoteAddr: q.r.RemoteAddr, Err: err}
	level, message := slog.LevelError, "request failed"
	if refused, ok := errors.AsType[*statusError](err); ok {
		refusal.Status, level, message = refused.status, slog.LevelWarn, "request refused"
	} else if ctx.Err() != nil {
		level, message = slog.LevelWarn, "request abandoned"
	}
	logged := cfg.Logger.Enabled(ctx, level)
	switch {
	case errors.Is(err, errNotFound):
		refusal.Path, logged = "", false
	case errors.Is(err, errBadMethod):
		logged = false
		q.w.Header().Set("Allow", http.MethodPost)
	case errors.Is(err, body.ErrBusy):
		q.w.Header().Set("Retry-After", retryAfter)
	case refusal.Status == http.StatusUnauthorized:
		q.w.Header().Set("WWW-Authenticate", challenge)
	}

	if logged {
		attrs := []any{"status", refusal.Status, "path", refusal.Path, "remote", refusal.RemoteAddr, "error", err.Error()}
		if id := q.sender(); id != (Identity{}) {
			attrs = append(attrs, "cluster", id.ClusterID, "node", id.NodeID)
		}
		cfg.Logger.Log(ctx, level, message, attrs...)
	}
	if cfg.OnRefusal != nil {
		cfg.OnRefusal(q.sender(), refusal)
	}
	reply, _ := json.Marshal(map[string]string{"error": refusalText(refusal.Status)}) // strings always marshal
	q.write(refusal.Status, reply)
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
