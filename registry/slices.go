package registry

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// A sweep in slices reads a hash with scan, decides here what looks stale, and
// hands that to prune. The bucket changes meanwhile, so prune checks each item
// again, and what the scan missed waits for the next sweep.

const (
	// sliceMembers and sliceBytes bound the work of one call to a few milliseconds.
	sliceMembers = 250
	sliceBytes   = 256 << 10
)

// scan calls visit for each member of a hash, and for some perhaps twice.
func (r *Registry) scan(ctx context.Context, bucket int, hash string, visit func(name, value string)) error {
	for cursor, count := "0", 16; ; {
		q := request{ScriptScan, bucket, []string{hash}, []string{cursor, strconv.Itoa(count)}}
		reply, err := r.run(ctx, q)
		if err != nil {
			return err
		}
		if len(reply)%2 == 0 {
			return q.failure(errBadReply)
		}
		bytes := 1
		for pair := range slices.Chunk(reply[1:], 2) {
			visit(pair[0], pair[1])
			bytes += len(pair[1])
		}
		if cursor = reply[0]; cursor == "0" {
			return nil
		}
		count = max(1, min(count*sliceBytes/bytes, 4*count, sliceMembers))
	}
}

// pruner sends the items of one step of prune, a slice at a time.
type pruner struct {
	sweep
	bucket int
	head   []string // the step, and the arguments before its items
	items  []string
	bytes  int // that prune will read for the items
	err    error
}

// add queues an item that makes prune read about so many bytes.
func (p *pruner) add(ctx context.Context, bytes int, item ...string) {
	p.items = append(p.items, item...)
	if p.bytes += max(bytes, sliceBytes/sliceMembers); p.bytes >= sliceBytes {
		p.err = p.flush(ctx)
	}
}

// flush sends what is queued, and returns the first error of the step.
func (p *pruner) flush(ctx context.Context) error {
	if p.err == nil && len(p.items) > 0 {
		_, p.err = p.reg.run(ctx, onAllHashes(ScriptPrune, p.bucket, p.args(slices.Concat(p.head, p.items)...)...))
	}
	p.items, p.bytes = nil, 0
	return p.err
}

// prune runs one step on items that are cheap to check.
func (s sweep) prune(ctx context.Context, bucket int, items []string, head ...string) error {
	p := pruner{sweep: s, bucket: bucket, head: head}
	for _, item := range items {
		p.add(ctx, 0, item)
	}
	return p.flush(ctx)
}

// survivors is what the records that a sweep keeps refer to.
type survivors struct {
	listings  map[[2]string]bool // field and session ID
	bindings  map[[2]string]bool // field and env
	watermark int64
}

// cleanInSlices does what gc does.
func (s sweep) cleanInSlices(ctx context.Context, bucket int) error {
	kept, err := s.cleanWorkers(ctx, bucket)
	if err != nil {
		return err
	}
	if err := s.cleanLists(ctx, bucket, kept); err != nil {
		return err
	}
	var unused []string
	if err := s.reg.scan(ctx, bucket, format.Bindings, func(field, env string) {
		if !kept.bindings[[2]string{field, env}] {
			unused = append(unused, field)
		}
	}); err != nil {
		return err
	}
	if err := s.prune(ctx, bucket, unused, "bindings"); err != nil {
		return err
	}
	return s.prune(ctx, bucket, []string{format.Digits(kept.watermark)}, "watermark")
}

func (s sweep) cleanWorkers(ctx context.Context, bucket int) (survivors, error) {
	// Leases that are written during the scan end after now.
	kept := survivors{map[[2]string]bool{}, map[[2]string]bool{}, s.now}
	dead := pruner{sweep: s, bucket: bucket, head: []string{"workers"}}
	err := s.reg.scan(ctx, bucket, format.Workers, func(id, text string) {
		record, ok := format.ParseStored(id, text)
		if ok && !s.clients[record.ClientID] {
			s.clients[strings.Clone(record.ClientID)] = true // a part of text would keep all of it in memory
		}
		if !ok || format.IsLongDead(record.ExpiresAt, s.now, s.reg.lease) {
			dead.add(ctx, len(text), id)
			return
		}
		env := strings.Clone(record.Env)
		for _, field := range record.Fields() {
			kept.listings[[2]string{field, id}], kept.bindings[[2]string{field, env}] = true, true
		}
		kept.watermark = min(kept.watermark, record.ExpiresAt)
	})
	if err != nil {
		return kept, err
	}
	return kept, dead.flush(ctx)
}

func (s sweep) cleanLists(ctx context.Context, bucket int, kept survivors) error {
	stale := pruner{sweep: s, bucket: bucket, head: []string{"lists"}}
	var flags []string
	listed := map[string]bool{}
	err := s.reg.scan(ctx, bucket, format.Lists, func(field, text string) {
		ids := format.ParseList(text)
		if len(ids) == 0 {
			flags = append(flags, field)
			return
		}
		if format.EncodeList(ids) != text {
			stale.add(ctx, len(text), field, "[]") // prune writes it back in the usual form
		}
		absent := slices.DeleteFunc(ids, func(id string) bool {
			listed[format.ListFlag(field, id)] = true
			return kept.listings[[2]string{field, id}]
		})
		for some := range slices.Chunk(absent, sliceMembers) {
			stale.add(ctx, len(text)+len(some)*sliceBytes/sliceMembers, field, format.EncodeList(some))
		}
	})
	if err != nil {
		return err
	}
	for _, flag := range flags {
		if !listed[flag] {
			stale.add(ctx, 0, flag, "[]") // as an empty list, it is deleted
		}
	}
	return stale.flush(ctx)
}

// forgetInSlices does what forget does. It must spare a client that registers
// during the sweep. So it marks the unseen clients, and reads the workers again:
// a register before the mark is seen there, and one after it deletes the mark.
func (s sweep) forgetInSlices(ctx context.Context) error {
	unseen := map[string]bool{}
	for _, hash := range []string{format.ClientConfig, format.ClientMetadata} {
		if err := s.reg.scan(ctx, 0, hash, func(client, _ string) {
			if !s.clients[client] {
				unseen[client] = true
			}
		}); err != nil {
			return err
		}
	}
	if len(unseen) == 0 {
		return nil
	}
	token := rand.Text()
	if err := s.prune(ctx, 0, slices.Sorted(maps.Keys(unseen)), "mark", token); err != nil {
		return err
	}
	if err := s.reg.scan(ctx, 0, format.Workers, func(id, text string) {
		if record, ok := format.ParseStored(id, text); ok {
			delete(unseen, record.ClientID)
		}
	}); err != nil {
		return err
	}
	return s.prune(ctx, 0, slices.Sorted(maps.Keys(unseen)), "clients", token)
}
