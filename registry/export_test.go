package registry

import (
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/twin"
)

// StoreOf returns the hashes behind a memory backend.
func StoreOf(b Backend) *twin.Store { return &b.(*MemoryBackend).store }

// SetLocalClock replaces the clock of the machine that a registry runs on.
// Unlike Config.Now, it leaves the registry to follow its backend's time.
func SetLocalClock(r *Registry, now func() time.Time) { r.clock.local = now }
