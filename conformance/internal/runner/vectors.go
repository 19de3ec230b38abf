package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/conformance/internal/vectorgen/documents"
)

// Vectors returns every vector: the embedded files' vectors, and then the generated suite "large".
func Vectors() ([]vector.Vector, error) {
	vectors, err := vector.Load(swarmpact.Testdata())
	if err != nil {
		return nil, err
	}
	return append(vectors, documents.Large()...), nil
}

// RunVectors runs the vectors against the adapter that command starts. An adapter that breaks down is
// started again for the next vector.
func RunVectors(ctx context.Context, command []string, cfg Config) (Result, error) {
	vectors, err := Vectors()
	if err != nil {
		return Result{}, err
	}
	timeout := cmp.Or(cfg.Timeout, 30*time.Second)
	var running *adapter
	defer func() { running.kill() }()

	plan := Plan{Subject: "adapter", Noun: "vector", Finish: func() error { return running.finish(timeout) }}
	for _, v := range vectors {
		plan.Checks = append(plan.Checks, Check{ID: v.ID(), Why: v.Why, Run: func(ctx context.Context) (err error) {
			if running == nil {
				if running, err = startAdapter(command); err != nil {
					return Abort{fmt.Errorf("cannot start the adapter: %w", err)}
				}
			}
			reply, err := running.ask(ctx, v.Line(), timeout)
			if err != nil {
				running = nil // ask has ended it
				return Broke(vectorFailure(v, []string{err.Error()}))
			}
			if vector.Unsupported(reply) {
				return Unsupported("")
			}
			return vectorFailure(v, v.Judge(reply))
		}})
	}
	return Run(ctx, plan, cfg)
}

// vectorFailure returns nil when there are no differences.
func vectorFailure(v vector.Vector, differences []string) error {
	const shown = 8
	if len(differences) == 0 {
		return nil
	}
	if len(differences) > shown {
		differences = append(differences[:shown:shown], fmt.Sprintf("and %d more differences", len(differences)-shown))
	}
	return fmt.Errorf("request: %s\n%s", Excerpt(string(v.Line()), 600), strings.Join(differences, "\n"))
}
