package conformance

import (
	"context"
	"encoding/json"
	"io"

	"github.com/swarmpact/swarmpact/conformance/internal/adapter"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// RunVectors runs the golden vectors against an adapter: a program that answers one JSON request a line.
// The command is the program and its arguments.
//
// Failed vectors are reported in the [Result]. It returns an error only if cfg is invalid, the adapter
// cannot be started, or ctx ends.
func RunVectors(ctx context.Context, command []string, cfg Config) (Result, error) {
	result, err := runner.RunVectors(ctx, command, runner.Config(cfg))
	return Result(result), err
}

// ServeAdapter runs this library's own adapter. It reads one request a line from in and writes one reply a
// line to out, until in ends. docs/conformance.md describes the requests.
func ServeAdapter(in io.Reader, out io.Writer) error { return adapter.Serve(in, out) }

// Vector is one request to an adapter, and the reply that it must give.
type Vector struct {
	// ID is "SUITE/NAME". No two vectors share one.
	ID string

	// Why says what the vector tests.
	Why string

	// Expect is the expected reply.
	Expect json.RawMessage

	source vector.Vector
}

// Vectors returns the golden vectors, suite by suite, for tests that call an implementation directly.
func Vectors() ([]Vector, error) {
	all, err := runner.Vectors()
	vectors := make([]Vector, len(all))
	for i, v := range all {
		vectors[i] = Vector{ID: v.ID(), Why: v.Why, Expect: v.Expect, source: v}
	}
	return vectors, err
}

// Request returns the request as one line of JSON, without a line break. In the suite "large", each call
// builds the request again, and it can exceed 16 MiB.
func (v Vector) Request() []byte { return v.source.Line() }

// Judge compares a reply with v.Expect, and returns one line for each difference. The reply passes when
// there are none. Member order and the wording of messages do not count.
func (v Vector) Judge(reply []byte) []string { return vector.Vector{Expect: v.Expect}.Judge(reply) }
