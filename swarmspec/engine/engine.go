package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
)

// DefaultGenerationLabel is the node label that [Engine.LabelTargets] sets unless told another.
const DefaultGenerationLabel = "swarmpact.generation"

const minAPIVersion = "1.41"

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

	// Now is the clock by which a target set must be fresh. The default is time.Now.
	Now func() time.Time

	// Logger is told why an observation lacks something, and of errors that a wait outlasts.
	Logger *slog.Logger
}

// Engine is one Docker engine. It is safe for concurrent use.
type Engine struct {
	docker *client.Client
	cfg    Config
}

var labelName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// New returns the engine that docker talks to. It makes no call, so the daemon need not be up yet.
// Closing the client stays with the caller.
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
	return &Engine{docker, cfg}, nil
}

// checkAPI refuses an engine, or a client that was pinned, below minAPIVersion.
func (e *Engine) checkAPI(ctx context.Context) error {
	const tooOld = "the %s speaks Docker API %s, and %s is needed: below it a job silently becomes a replicated service"
	ping, err := e.docker.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true})
	switch {
	case ping.APIVersion != "" && versions.LessThan(ping.APIVersion, minAPIVersion):
		return precondition(tooOld, "engine", ping.APIVersion, minAPIVersion)
	case err != nil:
		return failure("reach the engine", err)
	case versions.LessThan(e.docker.ClientVersion(), minAPIVersion):
		return precondition(tooOld, "client", e.docker.ClientVersion(), minAPIVersion)
	}
	return nil
}

// pace is how long a wait may take, and how often it looks.
type pace struct{ timeout, interval time.Duration }

func newPace(timeout, defaultTimeout, interval time.Duration) (pace, error) {
	if timeout < 0 || interval < 0 {
		return pace{}, invalid("a time-out or a poll interval must not be negative")
	}
	return pace{cmp.Or(timeout, defaultTimeout), cmp.Or(interval, 250*time.Millisecond)}, nil
}

// poll calls look until it returns nil or an error that waiting will not mend, or until ctx ends.
func (e *Engine) poll(ctx context.Context, interval time.Duration, look func() error) error {
	var refusal, trouble error // the last of each kind
	for ctx.Err() == nil {
		switch err := look(); {
		case errors.Is(err, ErrPending):
			refusal, trouble = err, nil
		case err == nil, errors.Is(err, ErrFailed):
			return err
		case ctx.Err() != nil: // the look was cut short, and says nothing
		case passing(err):
			trouble = err
			e.cfg.Logger.WarnContext(ctx, "the engine did not answer; still waiting", "error", err)
		default:
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
	last := cmp.Or(errors.Join(refusal, trouble), errors.New("the engine has not answered"))
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w (%w): %w", ErrTimeout, ctx.Err(), last)
	}
	return fmt.Errorf("%w: %w", ctx.Err(), last)
}
