package registry

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// cleanBucket deletes what gc would, and rewinds the times that a wrong clock has
// put in the future.
func (s sweep) cleanBucket(ctx context.Context, bucket int) error {
	listings, bindings := map[[2]string]bool{}, map[[2]string]bool{} // a field with a session ID, or with an env
	dead, future := s.pruner(bucket, "workers"), s.swapper(bucket, format.Workers)
	if err := s.scan(ctx, bucket, format.Workers, func(id, text string) {
		record, ok := format.ParseStored(id, text)
		if ok && !s.clients[record.ClientID] {
			s.clients[strings.Clone(record.ClientID)] = true // a part of text would keep all of it in memory
		}
		if !ok || format.IsLongDead(record.ExpiresAt, s.now, s.lease) {
			dead.add(ctx, len(text), id)
			return
		}
		if limit, wrong := s.reg.rewind(record.ExpiresAt); wrong {
			future.add(ctx, len(text), id, text, format.WithLease(record.Unleased(), record.Draining, limit))
		}
		env := strings.Clone(record.Env)
		for _, field := range record.Fields() {
			listings[[2]string{field, id}], bindings[[2]string{field, env}] = true, true
		}
	}, dead, future); err != nil {
		return err
	}
	if err := s.cleanLists(ctx, bucket, listings); err != nil {
		return err
	}

	future = s.swapper(bucket, format.Epochs)
	if err := s.scan(ctx, bucket, format.Epochs, func(member, text string) {
		if strings.HasPrefix(member, "/") {
			heldUntil, _ := format.ParseInteger(text)
			if limit, wrong := s.reg.rewind(heldUntil); wrong {
				future.add(ctx, 0, member, text, format.Digits(limit))
			}
		} else if shorter, wrong := s.reg.rewindEntry(text); wrong {
			future.add(ctx, 0, member, text, shorter)
		}
	}, future); err != nil {
		return err
	}
	unused := s.pruner(bucket, "bindings")
	return s.scan(ctx, bucket, format.Bindings, func(field, env string) {
		if !bindings[[2]string{field, env}] {
			unused.add(ctx, 0, field)
		}
	}, unused)
}

// cleanLists leaves each field a list in the usual form, no queue, and flags only
// for listed sessions.
func (s sweep) cleanLists(ctx context.Context, bucket int, listings map[[2]string]bool) error {
	stale, listed, flags := s.pruner(bucket, "lists"), map[string]bool{}, map[string]string{}
	if err := s.scan(ctx, bucket, format.Lists, func(member, text string) {
		field, flagged, isQueue := strings.Cut(member, " ")
		if flagged != "" {
			flags[member] = text
			return
		}
		ids, size := format.ParseList(text), len(text)
		if isQueue {
			size = sliceBytes // its list is long
		}
		var absent []string
		for _, id := range ids {
			if listings[[2]string{field, id}] {
				listed[format.ListFlag(field, id)] = true
			} else {
				absent = append(absent, id)
			}
		}
		if len(absent) == 0 && (isQueue || len(ids) == 0 || format.EncodeList(ids) != text) {
			stale.add(ctx, size, field, "[]")
		}
		// Each call rewrites the list, so a long one gets few calls.
		for some := range slices.Chunk(absent, max(sliceMembers, len(absent)/20)) {
			stale.add(ctx, size+len(some)*sliceBytes/sliceMembers, field, format.EncodeList(some))
		}
	}, stale); err != nil {
		return err
	}
	leftovers := s.swapper(bucket, format.Lists)
	for member, text := range flags {
		if !listed[member] {
			leftovers.add(ctx, 0, member, text, "")
		}
	}
	return leftovers.flush(ctx)
}

// forgetDrains deletes the drains and undrains that ended so long ago that every
// session has either read them or ended itself.
func (s sweep) forgetDrains(ctx context.Context, storedSettings string) error {
	old, latest := map[string]string{}, int64(0)
	if err := s.scan(ctx, 0, format.ClientConfig, func(member, text string) {
		drain := format.ParseDrain(text)
		end := max(drain.DrainAt, drain.Deadline)
		if strings.HasPrefix(member, format.UndrainMark) {
			end, _ = format.ParseInteger(text)
		}
		if !s.clients[member] && format.IsLongDead(end+format.Day, s.now, s.lease) {
			old[member], latest = text, max(latest, drain.DrainAt)
		}
	}); err != nil || len(old) == 0 {
		return err
	}
	// A session that missed one of them learns so from the settings.
	first, cancel := s.reg.forOneCall(ctx)
	defer cancel()
	if _, err := s.reg.changeSettings(first, storedSettings, func(settings *format.Settings) {
		settings.Buckets, settings.Forgotten = max(settings.Buckets, 1), max(settings.Forgotten, latest)
	}); err != nil {
		return err
	}
	drains := s.swapper(0, format.ClientConfig)
	for member, text := range old {
		drains.add(ctx, 0, member, text, "")
	}
	return drains.flush(ctx)
}

// forgetMetadata must spare a client that registers during the sweep. So it marks
// the unseen clients, and reads the workers again: a register before the mark is
// seen there, and one after it deletes the mark.
func (s sweep) forgetMetadata(ctx context.Context) error {
	unseen, marks := map[string]string{}, map[string]string{} // both give a client's token
	token := rand.Text()
	if err := s.scan(ctx, 0, format.ClientMetadata, func(member, text string) {
		if client, isMark := strings.CutPrefix(member, format.GoneMark); isMark {
			marks[client] = text
		} else if !s.clients[member] {
			unseen[member] = token
		}
	}); err != nil {
		return err
	}
	// The mark of another sweep, running or interrupted, serves as well as a new one.
	marker := s.swapper(0, format.ClientMetadata)
	for client, old := range marks {
		if _, ok := unseen[client]; ok {
			unseen[client] = old
		} else {
			marker.add(ctx, 0, format.GoneMark+client, old, "")
		}
	}
	for client := range unseen {
		if _, ok := marks[client]; !ok {
			marker.add(ctx, 0, format.GoneMark+client, "", token)
		}
	}
	if err := marker.flush(ctx); err != nil || len(unseen) == 0 {
		return err
	}
	if err := s.scan(ctx, 0, format.Workers, func(id, text string) {
		if record, ok := format.ParseStored(id, text); ok {
			delete(unseen, record.ClientID)
		}
	}); err != nil {
		return err
	}
	gone := s.pruner(0, "clients")
	for client, token := range unseen {
		gone.add(ctx, 0, client, token)
	}
	return gone.flush(ctx)
}
