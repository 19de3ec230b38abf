package registry

import (
	"context"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/twin"
)

// StoreOf returns the hashes behind a memory backend.
func StoreOf(b Backend) *twin.Store { return &b.(*MemoryBackend).store }

// SetLocalClock replaces the clock of the machine that a registry runs on.
// Unlike Config.Now, it leaves the registry to follow its backend's time.
func SetLocalClock(r *Registry, now func() time.Time) { r.clock.local = now }

// SetBackground replaces the goroutine in which a registry sweeps.
func SetBackground(r *Registry, start func(job func(context.Context))) {
	r.background = func(job func(context.Context)) <-chan struct{} {
		start(job)
		return nil
	}
}
