package engine

import (
	"cmp"
	"context"
	"log/slog"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/moby/moby/client"
)

// DefaultGenerationLabel is the node label that [Engine.LabelTargets] sets by default.
const DefaultGenerationLabel = "swarmpact.generation"

// Config holds an engine's settings. All are optional.
type Config struct {
	// ObserveTimeout bounds [Engine.Observe]. The default is 5 s. Without a limit, a manager that has lost
	// its quorum takes 20 s to answer.
	ObserveTimeout time.Duration

	// GenerationLabel is the node label that [Engine.LabelTargets] sets. It may contain letters, digits, dots,
	// underscores and hyphens. The default is [DefaultGenerationLabel].
	GenerationLabel string

	// Credentials returns the login for a registry, which is named as in an image reference, such as
	// "docker.io" or "registry.example:5000". The login is also stored with a service, so that every node can
	// pull. A nil function, or a zero result, means no login.
	Credentials func(ctx context.Context, registry string) (Credentials, error)

	// StopGracePeriod is the longest default-stop-timeout that any node's daemon has, a setting of Docker 29.7 and
	// later. It matters only above 30 s, and for a service that states no grace period of its own.
	StopGracePeriod time.Duration

	// Now is the clock used to check that a target set is fresh, and to measure how long ago a task was
	// told to stop. The default is time.Now.
	Now func() time.Time

	// Logger gets a warning when an observation is incomplete, and for each error that a wait or a watch
	// retries. The default logs nothing.
	Logger *slog.Logger
}

// Engine is one Docker engine. It is safe for concurrent use.
type Engine struct {
	cfg     Config
	options []client.Opt
	current atomic.Pointer[connection]

	wasManager atomic.Bool // the daemon has answered as a manager at least once
	memory     taskMemory
}

var labelName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// New returns the engine that moby's client options, such as client.FromEnv, lead to. With none it is the local
// one. New makes no call, so the daemon need not be up yet.
func New(cfg Config, options ...client.Opt) (*Engine, error) {
	cfg.ObserveTimeout = cmp.Or(cfg.ObserveTimeout, 5*time.Second)
	cfg.GenerationLabel = cmp.Or(cfg.GenerationLabel, DefaultGenerationLabel)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	switch {
	case cfg.ObserveTimeout < 0, cfg.StopGracePeriod < 0:
		return nil, invalid("ObserveTimeout and StopGracePeriod must not be negative")
	case !labelName.MatchString(cfg.GenerationLabel):
		return nil, invalid("GenerationLabel must contain only A-Z a-z 0-9 . _ and -, so that a constraint can name it")
	}
	e := &Engine{cfg: cfg, options: slices.Clone(options)}
	if err := e.connect(""); err != nil {
		return nil, invalid("%w", err)
	}
	e.memory.byService = map[string]map[string]sighting{}
	return e, nil
}

// Close closes the engine's idle connections.
func (e *Engine) Close() error { return e.docker().Close() }
