package agent

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// Config describes an [Agent]. It needs Client, and Observe or Sample or both.
//
// Every function in it that takes a context must return soon after that ends. A hook runs on the
// goroutine of its loop and holds that loop up, and hooks may run at the same time as each other.
type Config struct {
	// Client says where the controller is and which node this is.
	Client ClientConfig

	// Observe returns what the node sees of its swarm. The agent sets the session, the sequence number
	// and the time. A valid observation is sent even when it comes with an error; in place of any other
	// the agent sends the state unknown with the reason query-failed. When nil, nothing is reported.
	Observe func(context.Context) (contract.ObservationV2, error)

	// Sample returns the node's current readings. The agent sets a timestamp that is zero or invalid. Of
	// readings that are negative or not finite, it leaves out a rate and sends 0 for the others. It sends
	// the sample even when it comes with an error, because actions arrive in the reply. When nil, no
	// samples are sent.
	Sample func(context.Context) (contract.NodeMetricsSample, error)

	// Actions holds a handler for each action that the node can run. Any other is reported as failed.
	// It needs Sample.
	Actions map[contract.NodeActionName]ActionFunc

	// ObservationInterval is the time from one observation to the next. The default is 15 s.
	ObservationInterval time.Duration

	// SampleInterval is the time from one sample to the next. The default is 1 s.
	SampleInterval time.Duration

	// SourceTimeout bounds the context of one call of Observe or Sample. The default is 5 s.
	SourceTimeout time.Duration

	// OnObservation is told of each attempt to send an observation, but for one that the end of
	// [Agent.Run] cuts short.
	OnObservation func(ObservationOutcome)

	// OnSample is told the same of each sample.
	OnSample func(SampleOutcome)

	// OnAction is told when the agent is done with an action, whether or not it ran.
	OnAction func(ActionOutcome)

	// Now gives the time that observations and samples are stamped with. The default is time.Now. Waiting
	// uses the monotonic clock, so a step of this one delays nothing.
	Now func() time.Time

	// Logger gets each action, the start and the end of each kind of trouble, and at debug level every
	// receipt. When nil, nothing is logged.
	Logger *slog.Logger
}

// settle checks cfg and fills in its defaults.
func (cfg *Config) settle() error {
	if cfg.Observe == nil && cfg.Sample == nil {
		return invalid("an agent needs Observe or Sample")
	}
	if len(cfg.Actions) > 0 && cfg.Sample == nil {
		return invalid("an agent with Actions needs Sample, since actions arrive in the reply to a sample")
	}
	for name, handler := range cfg.Actions {
		if !slices.Contains(name.Values(), name) {
			return invalid("the name %q in Actions must be one of %q", name, name.Values())
		}
		if handler == nil {
			return invalid("the handler for %q in Actions is nil", name)
		}
	}
	cfg.Actions = maps.Clone(cfg.Actions)
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	return errors.Join(
		settleSpan("ObservationInterval", &cfg.ObservationInterval, 15*time.Second),
		settleSpan("SampleInterval", &cfg.SampleInterval, time.Second),
		settleSpan("SourceTimeout", &cfg.SourceTimeout, 5*time.Second),
	)
}

// settleSpan gives a zero span its default. The lower bound catches a number without a unit.
func settleSpan(name string, span *time.Duration, byDefault time.Duration) error {
	if *span == 0 {
		*span = byDefault
	}
	if *span < time.Millisecond || *span > 24*time.Hour {
		return invalid("%s must be from 1ms to 24h, not %v", name, *span)
	}
	return nil
}
