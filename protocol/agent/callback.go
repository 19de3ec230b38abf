package agent

import (
	"context"
	"fmt"
	"runtime/debug"
)

// panicError is a recovered panic in one of the application's functions.
type panicError struct{ text, stack string }

func (e *panicError) Error() string { return e.text }

// protect calls one of the application's functions, and turns a panic in it into an error.
func protect[T any](a *Agent, name string, f func() (T, error)) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			var zero T
			value, err = zero, &panicError{
				text:  a.client.redact().text(fmt.Sprintf("%s panicked: %v", name, cause)),
				stack: string(debug.Stack()),
			}
		}
	}()
	if value, err = f(); err != nil {
		_ = err.Error() // a nil pointer inside an error panics here, and not in a later log call
	}
	return value, err
}

// read calls a source under its time limit.
func read[T any](ctx context.Context, a *Agent, name string, source func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, a.cfg.SourceTimeout)
	defer cancel()
	value, err := protect(a, name, func() (T, error) { return source(ctx) })
	return value, a.client.redact().err(err)
}

func notify[T any](hook func(T), outcome T) {
	if hook != nil {
		hook(outcome)
	}
}
