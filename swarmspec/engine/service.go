package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
)

// Service is a service at one version.
type Service struct {
	// ID is its full id.
	ID string

	// VersionIndex is its Version.Index, which a proof, Stop or Scale can require.
	VersionIndex int64

	// JobIterationIndex identifies a job's current run, and is 0 for other services.
	JobIterationIndex int64

	// Spec is its specification. From [Engine.Create] it is the spec as sent, not as read back.
	Spec swarm.ServiceSpec

	// PreviousReplicas is its number of replicas before its latest update, and 0 if it was never updated or is
	// not replicated. After [Engine.Stop] it is the count to scale back to. Keep that result: the swarm
	// remembers only one update, so after [Engine.Pin] the field is 0.
	PreviousReplicas int64
}

// ProofOptions returns the options that prove this run of a job on the targets of set. Call it on what
// [Engine.Create] returned: options taken from a later inspection would accept another writer's change.
func (s Service) ProofOptions(set contract.TargetSet) swarmspec.JobProofOptions {
	ids := make([]string, len(set.Targets))
	for i, target := range set.Targets {
		ids[i] = target.SwarmNodeID
	}
	return swarmspec.NewJobProofOptions(s.Spec, s.VersionIndex, s.JobIterationIndex, ids)
}

// inspection is an inspected service. Only the members that a proof needs are decoded at first, so that an unexpected
// value elsewhere, such as a name server that is not an IP address, does not prevent a proof or a removal.
type inspection struct {
	swarmspec.Service
	UpdatedAt string
	body      []byte
}

func (i *inspection) iteration() int64 {
	if i.JobStatus == nil {
		return 0
	}
	return int64(i.JobStatus.JobIteration.Index)
}

// decode decodes every field, into new memory on each call.
func (i *inspection) decode() (s swarm.Service, err error) {
	if err := json.Unmarshal(i.body, &s); err != nil {
		return s, fmt.Errorf("read the service %s: %w", i.Spec.Name, err)
	}
	return s, nil
}

func (i *inspection) service() (Service, error) {
	full, err := i.decode()
	if err != nil {
		return Service{}, err
	}
	s := Service{ID: i.ID, VersionIndex: int64(i.Version.Index), JobIterationIndex: i.iteration(), Spec: full.Spec}
	if full.PreviousSpec != nil {
		s.PreviousReplicas = replicasOf(full.PreviousSpec.Mode)
	}
	return s, nil
}

// Inspect returns a service as it is now.
func (e *Engine) Inspect(ctx context.Context, service string) (Service, error) {
	found, err := e.find(ctx, service)
	if err != nil {
		return Service{}, err
	}
	return found.service()
}

// Remove deletes a service, and does not wait for its containers. To be sure that those of a replicated service
// have ended, call [Engine.Stop] first. On Docker 20.10 the containers of a removed job keep running.
func (e *Engine) Remove(ctx context.Context, service string) error {
	found, err := e.find(ctx, service)
	if err != nil {
		return err
	}
	if _, err := e.docker().ServiceRemove(ctx, found.ID, client.ServiceRemoveOptions{}); err != nil {
		return wrapError("remove the service "+service, err)
	}
	return nil
}

// find negotiates the API version and inspects a service.
func (e *Engine) find(ctx context.Context, service string) (inspection, error) {
	if err := e.negotiate(ctx); err != nil {
		return inspection{}, err
	}
	return e.inspect(ctx, service)
}

// serviceName keeps other text, such as "../nodes", out of a request's path.
var serviceName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (e *Engine) inspect(ctx context.Context, service string) (found inspection, err error) {
	if serviceName.MatchString(service) {
		found.body, err = e.get(ctx, "inspect the service "+service, &found, "/services/"+service, nil)
		switch {
		case err == nil && (found.ID == service || found.Spec.Name == service):
			e.wasManager.Store(true)
			return found, nil
		case err != nil && !errors.Is(err, ErrNotFound) && !strings.Contains(err.Error(), "is ambiguous"):
			return inspection{}, err
		}
	}
	return inspection{}, fmt.Errorf("%w: no service has the full id or the exact name %.64q", ErrNotFound, service)
}
