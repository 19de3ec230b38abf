package agent

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

var (
	// ErrPlainHTTP reports an http URL whose host is not loopback, without [ClientConfig.AllowPlainHTTP].
	// The error also matches [ErrInvalid].
	ErrPlainHTTP = errors.New("plain HTTP would expose the token beyond loopback")

	// ErrInvalid reports a bad setting, or an invalid request, whose validate.Problems it wraps.
	ErrInvalid = errors.New("invalid argument")

	// ErrInvalidReply reports a reply that is too long, invalid or for another request. It wraps any
	// validate.Problems.
	ErrInvalidReply = errors.New("invalid reply")

	// ErrDigestMismatch reports a receipt that is correct except for its digest. The error also matches
	// [ErrInvalidReply].
	ErrDigestMismatch = errors.New("the receipt's digest differs: the controller follows another digest definition")

	// ErrRefused reports a sample or an action's status that the controller answered with accepted: false.
	ErrRefused = errors.New("refused by the controller")

	// ErrRunning reports a call of [Agent.Run] while another has not returned.
	ErrRunning = errors.New("agent is already running")

	// ErrJournal reports a [Config.StateDir] that another agent is using, or whose journal is damaged or
	// cannot be read or written.
	ErrJournal = errors.New("the agent's journal is unusable")

	// ErrStillRunning is returned by an [ActionFunc] whose action continues. No other action starts until this one
	// ends, as by [Agent.FinishAction]. [Agent.Shutdown] does not wait for that.
	ErrStillRunning = errors.New("the action is still running")
)

// StatusError reports an HTTP status outside 2xx. The reply's body is left out, since it may repeat the
// request.
type StatusError struct {
	// StatusCode is the status, such as 401.
	StatusCode int

	// RetryAfter is the wait that the Retry-After header asks for, without a cap.
	RetryAfter time.Duration
}

// Error names the status and, for some, the likely cause.
func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("controller answered %d %s", e.StatusCode, http.StatusText(e.StatusCode)))
	switch {
	case e.StatusCode == http.StatusUnauthorized:
		return text + ": unknown node or wrong token"
	case e.StatusCode/100 == 3:
		return text + ": redirects are not followed"
	}
	return text
}

// hadNoEffect reports whether err says for certain that the request had no effect.
func hadNoEffect(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	if !ok {
		return false
	}
	code := status.StatusCode
	return code != http.StatusRequestTimeout && code != http.StatusTooManyRequests && code/100 != 5
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

func refusal(message string) error {
	if message == "" {
		return ErrRefused
	}
	return fmt.Errorf("%w: %.200q", ErrRefused, message)
}
