package agentsuite

import (
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
)

// pulse records the requests of a loop that the check leaves alone. They are the agent's own clock, which
// slows down with the machine: what the agent did not send while it beat, it chose not to send.
type pulse struct {
	mu    sync.Mutex
	beats []time.Time
}

// beat counts a burst as one, since an agent may catch up after a stall.
func (p *pulse) beat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.beats) == 0 || time.Since(p.beats[len(p.beats)-1]) >= interval/2 {
		p.beats = append(p.beats, time.Now())
	}
}

func (p *pulse) between(from, to time.Time) (beats int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, at := range p.beats {
		if at.After(from) && !at.After(to) {
			beats++
		}
	}
	return beats
}

func (p *pulse) since(from time.Time) int { return p.between(from, time.Now()) }

// clock returns the check's pulse, and what it consists of. The first call must come before the agent starts.
func (s *harness) clock() (*pulse, string) {
	if s.scripted == endpoint.Sample {
		s.settings.ObservationInterval = interval
		return &s.observations, "observations"
	}
	s.settings.SampleInterval = interval
	return &s.samples, "samples"
}

// during returns a function that waits for the next scripted request, and gives nil once the clock has
// beaten n times.
func (s *harness) during(n int) func() *call {
	clock, loop := s.clock()
	from := time.Now()
	return func() *call {
		for seen := clock.since(from); seen < n; seen = clock.since(from) {
			if c := s.await(s.deadline(), "the next of the "+loop+", which wait for nothing else", func() bool { return clock.since(from) > seen }); c != nil {
				return c
			}
		}
		return nil
	}
}

// wantQuiet fails if a scripted request comes before the clock has beaten n times.
func (s *harness) wantQuiet(n int, complaint string) {
	if s.during(n)() != nil {
		s.failf("%s", complaint)
	}
}
