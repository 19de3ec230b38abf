package agent

import (
	"context"
	"errors"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// SampleOutcome is the result of sending one sample.
type SampleOutcome struct {
	// Sample is what was sent, after any repair.
	Sample contract.NodeMetricsSample

	// Err is nil when the controller accepted the sample. Otherwise it is [ErrRefused] or one of the errors
	// of [Client].
	Err error

	// SourceErr is the error of [Config.Sample].
	SourceErr error
}

// sampler sends each sample once: by the time of a retry there is a newer one.
type sampler struct {
	*Agent
	runner                    *runner
	pause                     *backoff
	source, delivery, listing failureLog
}

func newSampler(a *Agent, r *runner) *sampler {
	return &sampler{
		Agent:    a,
		runner:   r,
		pause:    newBackoff(min(a.cfg.SampleInterval, firstPause), longestPause),
		source:   failureLog{log: a.log, activity: "sampling"},
		delivery: failureLog{log: a.log, activity: "sending samples"},
		listing:  failureLog{log: a.log, activity: "reading the id of a pending action"},
	}
}

func (s *sampler) run(ctx context.Context) {
	for gap := spread(s.cfg.SampleInterval); ctx.Err() == nil; gap = s.cfg.SampleInterval {
		due := time.Now().Add(gap)
		var pause time.Duration
		if err := s.sendOne(ctx); err == nil || errors.Is(err, ErrRefused) {
			s.pause.reset()
		} else {
			pause = retryAfter(err) + s.pause.next()
		}
		sleep(ctx, max(time.Until(due), pause))
	}
}

func (s *sampler) sendOne(ctx context.Context) error {
	at := s.now()
	sample, sourceErr := read(ctx, s.Agent, "Sample", s.cfg.Sample)
	sample = repairSample(sample, at)
	reply, err := s.client.SendSample(ctx, sample)
	if err != nil && ctx.Err() != nil {
		return err
	}
	if err == nil {
		s.listing.note(s.runner.offer(reply))
		if !reply.Accepted {
			err = refusal(reply.Message)
		}
	}
	s.source.note(sourceErr)
	s.delivery.note(err)
	notify(s.cfg.OnSample, SampleOutcome{Sample: sample, Err: err, SourceErr: sourceErr})
	return err
}
