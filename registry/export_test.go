package registry

import "github.com/swarmpact/swarmpact/registry/internal/twin"

// StoreOf returns the hashes behind a memory backend.
func StoreOf(b Backend) *twin.Store { return &b.(*MemoryBackend).store }
