package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/registry"
)

const (
	hostname      = "api.example.com"
	namespace     = "/invoices"
	lease         = 30 * time.Second
	firstBuckets  = 2
	raisedBuckets = 3
)

// story holds what would be several processes: the workers and a gateway.
type story struct {
	out      io.Writer
	workers  *registry.Registry
	gateway  *registry.Registry
	sessions map[string]*registry.Session
	elapsed  atomic.Int64
}

func (s *story) now() time.Time {
	return time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(s.elapsed.Load()))
}

func play(ctx context.Context, out io.Writer, backend registry.Backend, prefix string) (err error) {
	s := &story{out: out, sessions: map[string]*registry.Session{}}
	cfg := registry.Config{Backend: backend, Prefix: prefix, Buckets: firstBuckets, LeaseTTL: lease, Now: s.now}
	if s.workers, err = registry.New(cfg); err != nil {
		return err
	}
	if s.gateway, err = registry.New(cfg); err != nil {
		return err
	}
	defer func() {
		for _, session := range s.sessions {
			err = errors.Join(err, session.Close(ctx))
		}
	}()

	for _, chapter := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"Two workers register", s.start},
		{"Another env at the same epoch meets a conflict", s.conflict},
		{"A higher epoch displaces them", s.displace},
		{"The quarantine passes", func(ctx context.Context) error { return s.wait(ctx, lease) }},
		{"A client is drained", s.drain},
		{"A bucket is added", s.addBucket},
		{"A worker that went silent is forgotten", s.goSilent},
	} {
		fmt.Fprintln(out, chapter.title)
		if err := chapter.play(ctx); err != nil {
			return err
		}
		if err := s.lookUp(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *story) start(ctx context.Context) error {
	return errors.Join(s.register(ctx, "blue-1", "blue", 1), s.register(ctx, "blue-2", "blue", 1))
}

func (s *story) conflict(ctx context.Context) error {
	err := s.register(ctx, "green-1", "green", 1)
	if conflict, ok := errors.AsType[*registry.ConflictError](err); ok {
		s.say("green-1 is refused: %s holds %s at epoch %d", conflict.Env, conflict.Namespace, conflict.Epoch)
		return nil
	}
	return err
}

func (s *story) displace(ctx context.Context) error {
	return errors.Join(s.register(ctx, "green-1", "green", 2), s.register(ctx, "green-2", "green", 2), s.heartbeats(ctx))
}

func (s *story) drain(ctx context.Context) error {
	if err := errors.Join(s.workers.Drain(ctx, "client-green-1", 20*time.Second), s.heartbeats(ctx)); err != nil {
		return err
	}
	s.say("green-1 has 20s to finish its work")
	return errors.Join(s.lookUp(ctx), s.wait(ctx, 20*time.Second))
}

// addBucket raises the count in one process. The others follow.
func (s *story) addBucket(ctx context.Context) error {
	if err := errors.Join(s.gateway.RaiseBuckets(raisedBuckets), s.heartbeats(ctx)); err != nil {
		return err
	}
	s.say("the gateway asked for %d buckets, and the workers write %d", raisedBuckets, s.workers.Buckets())
	return nil
}

// goSilent jumps four leases ahead with no heartbeat, as if the worker had crashed.
func (s *story) goSilent(ctx context.Context) error {
	s.elapsed.Add(int64(4 * lease))
	if err := s.register(ctx, "green-3", "green", 2); err != nil {
		return err
	}
	stored, err := s.workers.List(ctx, registry.ListOptions{IncludeExpired: true})
	if err == nil {
		s.say("records stored: %d", len(stored))
	}
	return err
}

func (s *story) register(ctx context.Context, id, env string, epoch int64) error {
	session, err := s.workers.Register(ctx, registry.Registration{
		SessionID: id, ClientID: "client-" + id, Hostname: hostname, Namespaces: []string{namespace}, Env: env, Epoch: epoch,
	})
	if err != nil {
		return err
	}
	s.sessions[id] = session
	s.say("%s registers for %s%s at epoch %d", id, hostname, namespace, epoch)
	return nil
}

// wait moves the clock, with a heartbeat every third of a lease.
func (s *story) wait(ctx context.Context, d time.Duration) error {
	for range d / (lease / 3) {
		s.elapsed.Add(int64(lease / 3))
		if err := s.heartbeats(ctx); err != nil {
			return err
		}
	}
	return nil
}

// heartbeats does what the sessions' own timers would do under a real clock.
func (s *story) heartbeats(ctx context.Context) error {
	for _, id := range slices.Sorted(maps.Keys(s.sessions)) {
		err := s.sessions[id].Heartbeat(ctx)
		if reason := s.sessions[id].Err(); reason != nil {
			s.say("%s ends: %v", id, reason)
			delete(s.sessions, id)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// lookUp asks each bucket in turn. A real gateway leaves the choice to Lookup.
func (s *story) lookUp(ctx context.Context) error {
	var answers []string
	for bucket := range s.gateway.Buckets() {
		workers, err := s.gateway.Lookup(ctx, hostname, namespace, registry.LookupOptions{Bucket: &bucket})
		var words []string
		if quarantine, ok := errors.AsType[*registry.QuarantineError](err); ok {
			words = append(words, "quarantined until "+quarantine.Until.UTC().Format(time.TimeOnly))
		} else if err != nil {
			return err
		}
		for _, worker := range workers {
			words = append(words, worker.SessionID)
		}
		answers = append(answers, fmt.Sprint(words))
	}
	s.say("look-up on each bucket: %s", strings.Join(answers, " "))
	return nil
}

func (s *story) say(format string, args ...any) {
	fmt.Fprintf(s.out, "  %s  %s\n", s.now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
