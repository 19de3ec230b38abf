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

	// PreviousReplicas is the count to scale back to, for a service that [Engine.Stop] or [Engine.Upgrade] has
	// scaled to 0. It is 0 once anything else has scaled the service.
	PreviousReplicas int64
}

// ProofOptions returns the options that prove this run of a job on the targets of set. Call it on what
// [Engine.Create] returned: options taken from a later inspection would accept another writer's change.
func (s Service) ProofOptions(set contract.TargetSet) swarmspec.JobProofOptions {
	return swarmspec.NewJobProofOptions(s.Spec, s.VersionIndex, s.JobIterationIndex, targetIDs(set))
}

// inspection is an inspected service. Only the members that a proof needs are decoded at first, so that an unexpected
// value elsewhere, such as a name server that is not an IP address, does not prevent a proof or a removal.
type inspection struct {
	swarmspec.Service
	UpdatedAt    string
	PreviousSpec swarmspec.ServiceSpec
	UpdateStatus *struct {
		State   swarm.UpdateState
		Message string
	}
	body []byte
}

func (i *inspection) iteration() int64 {
	if i.JobStatus == nil {
		return 0
	}
	return int64(i.JobStatus.JobIteration.Index)
}

func (i *inspection) image() string { return orZero(i.Spec.TaskTemplate.ContainerSpec).Image }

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
	record, _ := i.stopRecord() // a damaged label does not hide the service
	return Service{i.ID, int64(i.Version.Index), i.iteration(), full.Spec, record.Replicas}, nil
}

// Inspect returns a service as it is now.
func (e *Engine) Inspect(ctx context.Context, service string) (Service, error) {
	found, err := e.find(ctx, service)
	if err != nil {
		return Service{}, err
	}
	return found.service()
}

// Remove deletes a service. If it is a job of [Engine.RunJob], Remove first stops its tasks, waits until they have
// ended, and takes its node labels away; while a task may run on a node that is down, the error is [ErrFailed].
// It does not wait for the containers of any other service: call [Engine.Stop] first.
func (e *Engine) Remove(ctx context.Context, service string) error {
	found, err := e.find(ctx, service)
	if err != nil {
		return err
	}
	if _, ours := found.Spec.Labels[jobLabel]; ours && found.Spec.Mode.GlobalJob != nil {
		return e.removeJob(ctx, found.ID)
	}
	return e.delete(ctx, found.ID, found.Spec.Name)
}

func (e *Engine) delete(ctx context.Context, id, name string) error {
	if _, err := e.docker().ServiceRemove(ctx, id, client.ServiceRemoveOptions{}); err != nil {
		return wrapError("remove the service "+name, err)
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
