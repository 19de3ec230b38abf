// Package tokens checks nodes' tokens against the enrolments in a store, without a read for each request.
package tokens

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
)

const (
	// RevocationDelay is how long after a change of an enrolment every cache has stopped using the old one,
	// and the requests that it admitted have had a second to end.
	RevocationDelay = lease + time.Second

	// lease is how long the cache is trusted, from the start of the last read that found it up to date.
	// Requests renew it in the background once half has passed.
	lease = 4 * time.Second

	// pause is the least time from a read that failed or refused a token to the next read. It bounds what
	// wrong tokens and unknown ids can cost the store.
	pause = 100 * time.Millisecond
)

// ErrRefused reports an unknown node or a wrong token.
var ErrRefused = errors.New("unknown node or wrong token")

// Cache holds the enrolments of the nodes that have authenticated since any enrolment last changed. It
// refuses a token only after reading the store, so a new token works on every controller at once.
type Cache struct {
	store record.Store
	now   func() time.Time

	reads    batcher.Batcher[attempt, string]
	nextRead time.Time // used only by the batch that is running
	renewing atomic.Bool

	mu      sync.RWMutex
	nodes   map[string]record.Enrolment
	version int64  // of the record EnrolledKey, when nodes were read
	checked moment // when that version was last seen
	resets  int
}

// attempt is a node id with the hash of a token. The zero one only renews the lease.
type attempt struct{ nodeID, hash string }

// moment is a time by both clocks. The real one never goes back, and the controller's may be a test's.
type moment struct{ real, own time.Time }

// NewCache returns an empty cache. The logger gets the panics of a read.
func NewCache(store record.Store, now func() time.Time, logger *slog.Logger) *Cache {
	c := &Cache{store: store, now: now, nodes: map[string]record.Enrolment{}}
	c.reads.Run, c.reads.Logger = c.read, logger
	return c
}

// Accepts reports whether the enrolment has a token of that hash.
func Accepts(e record.Enrolment, hash string) bool {
	return slices.ContainsFunc(e.TokenHashes, func(h string) bool { return subtle.ConstantTimeCompare([]byte(h), []byte(hash)) == 1 })
}

// Check returns the cluster of the node if it has a token of that hash, and otherwise [ErrRefused].
func (c *Cache) Check(ctx context.Context, nodeID, hash string) (clusterID string, err error) {
	c.mu.RLock()
	enrolment, checked := c.nodes[nodeID], c.checked
	c.mu.RUnlock()
	age := max(time.Since(checked.real), c.now().Sub(checked.own))
	if age >= lease || !Accepts(enrolment, hash) {
		return c.reads.Do(ctx, "", attempt{nodeID, hash})
	}
	if age >= lease/2 && c.renewing.CompareAndSwap(false, true) {
		go func() {
			defer c.renewing.Store(false)
			_, _ = c.reads.Do(context.Background(), "", attempt{}) // requests get the error once the lease has ended
		}()
	}
	return enrolment.ClusterID, nil
}

// Reset forgets what was read before the call.
func (c *Cache) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resets++
	clear(c.nodes)
}

func (c *Cache) read(ctx context.Context, _ string, calls []*batcher.Call[attempt, string]) error {
	time.Sleep(time.Until(c.nextRead))
	began := moment{time.Now(), c.now()}
	c.nextRead = began.real.Add(pause)
	c.mu.RLock()
	resets := c.resets
	c.mu.RUnlock()

	keys := []string{record.EnrolledKey} // it sorts first, so no enrolment is older than its version
	for _, call := range calls {
		keys = append(keys, record.NodePrefix+call.In.nodeID)
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	records, refused, err := record.GetEach(ctx, c.store, record.EnrolmentPartition, keys)
	if err != nil {
		return err
	}
	accepted, anyRefused := map[string]record.Enrolment{}, false
	for _, call := range calls {
		i, _ := slices.BinarySearch(keys, record.NodePrefix+call.In.nodeID)
		enrolment, err := record.DecodeEnrolment(records[i])
		if Accepts(enrolment, call.In.hash) {
			accepted[call.In.nodeID] = enrolment
			call.Answer(enrolment.ClusterID, nil)
		} else if call.In != (attempt{}) {
			anyRefused = true
			call.Answer("", cmp.Or(refused[keys[i]], err, ErrRefused))
		}
	}
	if !anyRefused {
		c.nextRead = time.Time{}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if records[0].Version != c.version {
		clear(c.nodes)
	}
	if c.version = records[0].Version; c.version != 0 && c.resets == resets { // without a version, no change would show
		c.checked = began
		maps.Copy(c.nodes, accepted)
	}
	return nil
}
