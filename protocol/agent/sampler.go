package agent

import (
	"context"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// SampleOutcome is the result of sending one sample.
type SampleOutcome struct {
	// Sample is what was sent, after any repair.
	Sample contract.NodeMetricsSample

	// Err is nil when the controller took the sample. Otherwise it is [ErrRefused] or one of the errors
	// of [Client].
	Err error

	// SourceErr is the error of [Config.Sample].
	SourceErr error
}

// sampler sends each sample once: by the time of a retry there is a newer one.
type sampler struct {
	*Agent
	runner                    *runner
	source, delivery, listing trouble
}

func newSampler(a *Agent, r *runner) *sampler {
	return &sampler{
		Agent:    a,
		runner:   r,
		source:   trouble{log: a.log, activity: "sampling"},
		delivery: trouble{log: a.log, activity: "sending samples"},
		listing:  trouble{log: a.log, activity: "reading the id of a pending action"},
	}
}

func (s *sampler) run(ctx context.Context) {
	for ctx.Err() == nil {
		due := time.Now().Add(s.cfg.SampleInterval)
		s.sendOne(ctx)
		sleep(ctx, time.Until(due))
	}
}

func (s *sampler) sendOne(ctx context.Context) {
	at := s.now()
	sample, sourceErr := read(ctx, s.Agent, s.cfg.Sample)
	sample = repairSample(sample, at)
	reply, err := s.client.SendSample(ctx, sample)
	if err != nil && ctx.Err() != nil {
		return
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
}
