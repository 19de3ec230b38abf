// Package twin runs the registry's scripts in Go, over hashes in memory. Each
// gives the same reply and leaves the same bytes as the Lua script of its name,
// except that time reads this machine's clock and scan returns a hash in one slice.
package twin

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

type hash = map[string]string

// Store is a set of hashes. The zero value is empty, and safe for concurrent use.
type Store struct {
	mu     sync.Mutex
	hashes map[string]hash
}

// Run runs one script atomically. A reply of one string comes as a list of one.
func (s *Store) Run(script string, keys, args []string) ([]string, error) {
	var (
		run                func([]hash, []string) ([]string, error)
		keyCount, argCount int
	)
	switch script {
	case "register":
		run, keyCount, argCount = register, 6, 5
	case "mirror":
		run, keyCount, argCount = mirror, 4, 4
	case "heartbeat":
		run, keyCount, argCount = heartbeat, 4, 3
	case "gc":
		run, keyCount, argCount = gc, 4, 2
	case "nsWorkers":
		run, keyCount, argCount = nsWorkers, 2, 4
	case "lookup":
		run, keyCount, argCount = lookup, 4, 1
	case "close":
		run, keyCount, argCount = closeSession, 2, 1
	case "list":
		run, keyCount, argCount = list, 1, 0
	case "client":
		run, keyCount, argCount = client, 1, 1
	case "drain":
		run, keyCount, argCount = drain, 1, 3
	case "forget":
		run, keyCount, argCount = forget, 3, max(2, len(args))
	case "time":
		run, keyCount, argCount = readTime, 1, 0
	case "size":
		run, keyCount, argCount = size, 6, 0
	case "scan":
		run, keyCount, argCount = scanHash, 1, 2
	case "prune":
		run, keyCount, argCount = prune, 6, max(4, len(args))
	default:
		return nil, fmt.Errorf("unknown script %q", script)
	}
	if len(keys) != keyCount || len(args) != argCount {
		return nil, refuse("number of keys or arguments")
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	hashes := make([]hash, len(keys))
	for i, key := range keys {
		hashes[i] = s.hash(key)
	}
	return run(hashes, args)
}

// Edit hands one hash to a function that may read or change it.
func (s *Store) Edit(key string, edit func(map[string]string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(s.hash(key))
}

// Get returns a copy of one hash.
func (s *Store) Get(key string) (fields map[string]string) {
	s.Edit(key, func(h hash) { fields = maps.Clone(h) })
	return fields
}

func (s *Store) hash(key string) hash {
	if s.hashes == nil {
		s.hashes = map[string]hash{}
	}
	if s.hashes[key] == nil {
		s.hashes[key] = hash{}
	}
	return s.hashes[key]
}

func readTime([]hash, []string) ([]string, error) {
	now := time.Now()
	return []string{format.Digits(now.Unix()), format.Digits(int64(now.Nanosecond() / 1000))}, nil
}

func done() ([]string, error) { return []string{"ok"}, nil }

func refuse(what string) error { return errors.New("ERR invalid " + what) }

func refuseRecord(fault *format.Fault) error { return refuse("record: " + fault.Member) }

// parseMillis reads a time or a duration. At most 15 digits keep sums exact in Lua.
func parseMillis(text string) (int64, bool) {
	n, ok := format.ParseInteger(text)
	return n, ok && len(text) <= 15
}

// parseClock reads the arguments now and leaseTtlMs.
func parseClock(nowText, leaseText string) (now, lease int64, err error) {
	now, ok := parseMillis(nowText)
	if !ok {
		return 0, 0, refuse("now")
	}
	if lease, ok = parseMillis(leaseText); !ok || lease == 0 {
		return 0, 0, refuse("leaseTtlMs")
	}
	return now, lease, nil
}
