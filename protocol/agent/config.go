package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// Config describes an [Agent]. Client is required, and so is at least one of Observe and Sample.
//
// Observe, Sample and Heartbeat are the sources, and the On functions are the hooks. A source or an action
// handler must return soon after its context ends, and a panic in one is treated as its error. A hook blocks
// the loop that calls it, and hooks may run concurrently.
type Config struct {
	// Client says where the controller is and which node this is.
	Client ClientConfig

	// Observe returns what the node sees of its swarm. The agent sets the session, the sequence number
	// and the time. A valid observation is sent even when it comes with an error. Instead of an invalid
	// one, the agent sends the state "unknown" with the reason "query-failed". When nil, nothing is reported.
	Observe func(context.Context) (contract.ObservationV2, error)

	// Sample returns the node's current readings. The agent repairs invalid ones: a zero or invalid timestamp
	// becomes the current time, a network rate that is negative or not finite is left out, and any other such
	// reading becomes 0. The sample is sent even when it comes with an error, because actions arrive in the
	// reply. When nil, no samples are sent.
	Sample func(context.Context) (contract.NodeMetricsSample, error)

	// Heartbeat returns the node's metrics and runtime info, which the agent sends once a minute. The agent
	// sets the node's id and the times, fills in required fields that are empty, and repairs the readings as
	// for Sample. If Heartbeat returns an error, nothing is sent that minute. When nil, no heartbeats are sent.
	//
	// Package host has a Sample and a Heartbeat for a real machine.
	Heartbeat func(context.Context) (contract.NodeMetrics, contract.NodeRuntimeInfo, error)

	// Actions holds a handler for each action that the node can run. An action without a handler is
	// reported as failed. Actions requires Sample, because actions arrive in the reply to a sample.
	Actions map[contract.NodeActionName]ActionFunc

	// StateDir is a directory that survives a reboot, for the journal of actions. With it, an agent that is
	// killed loses no result and runs no action twice, and a reboot is completed at the next start. [Detach]
	// and the handlers of package host need it. When empty, the agent remembers actions only in memory.
	StateDir string

	// BootID changes each time the machine starts. The default is Linux's boot_id.
	BootID string

	// ObservationInterval is the time from one observation to the next. The default is 15 s.
	ObservationInterval time.Duration

	// TriggerInterval is the minimum time between an observation and one that [Agent.Trigger] asks for.
	// The default is 1 s.
	TriggerInterval time.Duration

	// SampleInterval is the time from one sample to the next. The default is 1 s.
	SampleInterval time.Duration

	// SourceTimeout is the time limit on the context of each call of Observe, Sample or Heartbeat.
	// The default is 5 s.
	SourceTimeout time.Duration

	// OnObservation is called after each attempt to send an observation, unless the attempt was
	// interrupted because [Agent.Run] is ending.
	OnObservation func(ObservationOutcome)

	// OnSample is called in the same way for each sample.
	OnSample func(SampleOutcome)

	// OnAction is called when the agent is done with an action, whether or not it ran.
	OnAction func(ActionOutcome)

	// Now gives the time that observations and samples are stamped with. The default is time.Now. Intervals
	// and retries use the monotonic clock, so a jump in Now does not delay them.
	Now func() time.Time

	// Logger receives a line for each action, for the start and the end of each kind of failure, and for a
	// clock offset of 5 s or more. At debug level it also receives every receipt. When nil, nothing is logged.
	Logger *slog.Logger
}

// applyDefaults checks cfg and fills in its defaults.
func (cfg *Config) applyDefaults() error {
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
	if cfg.StateDir != "" {
		dir, err := filepath.Abs(cfg.StateDir)
		if err != nil {
			return invalid("StateDir: %w", err)
		}
		bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, a reboot is like any other action
		cfg.StateDir, cfg.BootID = dir, cmp.Or(cfg.BootID, strings.TrimSpace(string(bootID)))
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	return errors.Join(
		defaultDuration("ObservationInterval", &cfg.ObservationInterval, 15*time.Second),
		defaultDuration("TriggerInterval", &cfg.TriggerInterval, time.Second),
		defaultDuration("SampleInterval", &cfg.SampleInterval, time.Second),
		defaultDuration("SourceTimeout", &cfg.SourceTimeout, 5*time.Second),
	)
}

// defaultDuration gives a zero duration its default, and checks its range. The lower bound catches a
// number without a unit.
func defaultDuration(name string, d *time.Duration, byDefault time.Duration) error {
	if *d == 0 {
		*d = byDefault
	}
	if *d < time.Millisecond || *d > 24*time.Hour {
		return invalid("%s must be from 1ms to 24h, not %v", name, *d)
	}
	return nil
}
