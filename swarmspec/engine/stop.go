package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// Stop scales a replicated service to 0, unless it is there, and returns it once [swarmspec.CheckStopped]
// holds. That is what the managers list, and no more: a node that they have forgotten is not asked.
//
// A wrong version, label or mode is [ErrPrecondition], and changes nothing. A writer that gets in first,
// or scales the service up again, is [ErrConflict]. After [ErrTimeout], whose *swarmspec.ProofError names
// the tasks and their nodes, the service stays at 0.
//
// An update rewrites the whole spec. So Stop and [Engine.Pin] refuse, with [ErrPrecondition], a service
// whose spec has a member that moby's types would drop.
func (e *Engine) Stop(ctx context.Context, service string, options swarmspec.StopOptions) (Service, error) {
	pace, err := newPace(options.Timeout, 30*time.Second, options.PollInterval)
	if err != nil {
		return Service{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, pace.timeout)
	defer cancel()

	found, err := e.find(ctx, service)
	if err != nil {
		return Service{}, err
	}
	if err := mayStop(&found.Service, options); err != nil {
		return Service{}, err
	}
	if replicas := found.Service.Spec.Mode.Replicated.Replicas; replicas == nil || *replicas != 0 {
		spec := found.Service.Spec
		spec.Mode.Replicated = &swarm.ReplicatedService{Replicas: new(uint64(0))}
		if err := e.update(ctx, found, spec, ""); err != nil {
			return Service{}, err
		}
	}

	var stopped Service
	err = e.poll(ctx, pace.interval, func() error {
		v, err := e.look(ctx, found.Service.ID)
		if err != nil {
			return err
		}
		if err := v.stopped(); err != nil {
			return err
		}
		stopped = serviceOf(&v.after.Service)
		return nil
	})
	if errors.Is(err, ErrFailed) {
		err = fmt.Errorf("%w: another writer has scaled %s up again: %w", ErrConflict, service, err)
	}
	return stopped, err
}

// CheckStopped is [swarmspec.CheckStopped] for a service as it is now. It changes nothing.
func (e *Engine) CheckStopped(ctx context.Context, service string) error {
	if err := e.checkAPI(ctx); err != nil {
		return err
	}
	v, err := e.look(ctx, service)
	if err != nil {
		return err
	}
	return v.stopped()
}

func mayStop(s *swarm.Service, options swarmspec.StopOptions) error {
	if s.Spec.Mode.Replicated == nil {
		return precondition("%s is not a replicated service", s.Spec.Name)
	}
	if want := options.ExpectedVersionIndex; want != nil && *want != int64(s.Version.Index) {
		return precondition("%s has version %d, not %d", s.Spec.Name, s.Version.Index, *want)
	}
	for _, name := range slices.Sorted(maps.Keys(options.RequiredLabels)) {
		if value, ok := s.Spec.Labels[name]; !ok || value != options.RequiredLabels[name] {
			return precondition("%s does not have the label %.64q with the required value", s.Spec.Name, name)
		}
	}
	return nil
}

// stopped is [swarmspec.CheckStopped], and is pending when the service changed around the listing.
func (v *view) stopped() error {
	err := swarmspec.CheckStopped(swarmspec.ServiceFrom(v.after.Service), v.tasks)
	if err != nil || v.steady() {
		return err
	}
	return &swarmspec.ProofError{Outcome: swarmspec.OutcomePending, Reasons: []swarmspec.Reason{
		{Cause: swarmspec.CauseVersion, Message: "changed while its tasks were listed"},
	}}
}
