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

// Config describes an [Agent]. It needs Client, and Observe or Sample. A duration must be from 1 ms to 24 h.
//
// Observe, Sample and Heartbeat are the sources; the agent stamps and repairs what they return. A source or a
// handler must return soon after its context ends, and its panic counts as its error. The On functions are the
// hooks. A hook blocks its loop, calls may overlap, and a panic is not recovered.
type Config struct {
	// Client says where the controller is and which node this is.
	Client ClientConfig

	// Observe returns what the node sees of its swarm. When nil, nothing is reported.
	Observe func(context.Context) (contract.ObservationV2, error) `json:"-"`

	// Sample returns the node's current readings. When nil, none are sent.
	Sample func(context.Context) (contract.NodeMetricsSample, error) `json:"-"`

	// Heartbeat returns the metrics and runtime info that are sent once a minute. When nil, none are sent.
	Heartbeat func(context.Context) (contract.NodeMetrics, contract.NodeRuntimeInfo, error) `json:"-"`

	// Actions holds the handlers. It requires Sample, because actions arrive in the reply to a sample.
	Actions map[contract.NodeActionName]ActionFunc `json:"-"`

	// StateDir is a directory that survives a reboot, for the journal. With it, an agent that is killed loses no
	// result and runs no action twice. When empty, actions are remembered only in memory.
	StateDir string

	// BootID changes each time the machine starts, which is how a reboot is known to have succeeded. The
	// default is Linux's boot_id.
	BootID string

	// ObservationInterval is 15 s by default. Keep it far below the controller's FreshFor.
	ObservationInterval time.Duration

	// TriggerInterval is the least time between an observation and a triggered one. The default is 1 s.
	TriggerInterval time.Duration

	// SampleInterval is 1 s by default.
	SampleInterval time.Duration

	// SourceTimeout limits the context of each call of a source. The default is 5 s.
	SourceTimeout time.Duration

	// OnObservation is called after each attempt to send an observation, unless the end of Run interrupted it.
	OnObservation func(ObservationOutcome) `json:"-"`

	// OnSample is called in the same way for each sample.
	OnSample func(SampleOutcome) `json:"-"`

	// OnAction is called when the agent is done with an action, whether or not it ran.
	OnAction func(ActionOutcome) `json:"-"`

	// Now is the clock for timestamps, not for intervals. The default is time.Now.
	Now func() time.Time `json:"-"`

	// Logger gets each action, and each failure or clock offset at its start, once a minute and at its end. At
	// debug level it gets every receipt. When nil, nothing is logged.
	Logger *slog.Logger `json:"-"`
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
		bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // other systems have none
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
