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

// scripts gives each script's function, its number of keys, and its least number
// of arguments. More may follow in groups of the given size.
var scripts = map[string]struct {
	run               func([]hash, []string) ([]string, error)
	keys, args, group int
}{
	"register":  {register, 6, 5, 0},
	"mirror":    {mirror, 4, 4, 0},
	"heartbeat": {heartbeat, 4, 3, 0},
	"gc":        {gc, 4, 2, 0},
	"nsWorkers": {nsWorkers, 2, 4, 0},
	"lookup":    {lookup, 4, 1, 0},
	"close":     {closeSession, 2, 1, 0},
	"list":      {list, 1, 0, 0},
	"client":    {client, 1, 1, 0},
	"checkin":   {checkIn, 4, 1, 0},
	"drain":     {drain, 1, 3, 0},
	"time":      {readTime, 1, 0, 0},
	"scan":      {scanHash, 1, 2, 0},
	"prune":     {prune, 5, 4, 1},
	"swap":      {swap, 1, 0, 3},
}

// Run runs one script atomically. A reply of one string comes as a list of one.
func (s *Store) Run(name string, keys, args []string) ([]string, error) {
	script, ok := scripts[name]
	if !ok {
		return nil, fmt.Errorf("unknown script %q", name)
	}
	more := len(args) - script.args
	if len(keys) != script.keys || more < 0 || more > 0 && (script.group == 0 || more%script.group != 0) {
		return nil, refuse("number of keys or arguments")
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	hashes := make([]hash, len(keys))
	for i, key := range keys {
		hashes[i] = s.hash(key)
	}
	return script.run(hashes, args)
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
	if len(text) > 15 {
		return 0, false
	}
	return format.ParseInteger(text)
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
