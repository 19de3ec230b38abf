package engine

import (
	"cmp"
	"context"
	"log/slog"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/moby/moby/client"
)

// DefaultGenerationLabel is the node label that [Engine.LabelTargets] sets unless told another.
const DefaultGenerationLabel = "swarmpact.generation"

// Config holds an engine's settings. All are optional.
type Config struct {
	// ObserveTimeout bounds [Engine.Observe]. The default is 5 s; a manager without quorum would take 20.
	ObserveTimeout time.Duration

	// GenerationLabel is the node label of [Engine.LabelTargets], of A-Z a-z 0-9 . _ and -. The default
	// is [DefaultGenerationLabel].
	GenerationLabel string

	// Credentials returns the login for a registry, which is named as in an image reference, such as
	// "docker.io" or "registry.example:5000". Pull, Create and Pin ask it for their image's registry. Nil,
	// or a zero result, means no login.
	Credentials func(ctx context.Context, registry string) (Credentials, error)

	// Now is the clock by which a target set must be fresh, and by which evicted tasks age. The default is time.Now.
	Now func() time.Time

	// Logger is told why an observation is incomplete, and of errors that a wait survives.
	Logger *slog.Logger
}

// Engine is one Docker engine. It is safe for concurrent use.
type Engine struct {
	cfg      Config
	callers  *client.Client // the one given to New
	settings *clientSettings
	current  atomic.Pointer[client.Client]

	wasManager atomic.Bool // it has answered as one
	memory     taskMemory
}

var labelName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// New returns the engine that docker talks to. It makes no call, so the daemon need not be up yet.
// The caller still owns the client, and closes it.
func New(docker *client.Client, cfg Config) (*Engine, error) {
	cfg.ObserveTimeout = cmp.Or(cfg.ObserveTimeout, 5*time.Second)
	cfg.GenerationLabel = cmp.Or(cfg.GenerationLabel, DefaultGenerationLabel)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	switch {
	case docker == nil:
		return nil, invalid("the Docker client must not be nil")
	case cfg.ObserveTimeout < 0:
		return nil, invalid("ObserveTimeout must not be negative")
	case !labelName.MatchString(cfg.GenerationLabel):
		return nil, invalid("GenerationLabel must be made of A-Z a-z 0-9 . _ -, or no constraint could name it")
	}
	e := &Engine{cfg: cfg, callers: docker, settings: settingsOf(docker)}
	e.current.Store(docker)
	e.memory.byService = map[string]map[string]unconfirmedTask{}
	return e, nil
}
