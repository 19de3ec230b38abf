package engine

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
)

// Service is a service at one version.
type Service struct {
	// ID is its full id.
	ID string

	// VersionIndex is its Version.Index, which a proof or a stop can insist on.
	VersionIndex int64

	// JobIterationIndex is a job's current run, and 0 for other services.
	JobIterationIndex int64

	// Spec is what it is to be. From [Engine.Create] it is the spec as compiled, not as read back.
	Spec swarm.ServiceSpec
}

// ProofOptions returns the options that prove this run of a job on the targets of set. Call it on what
// [Engine.Create] returned: options taken from a later inspection would bless another writer's change.
func (s Service) ProofOptions(set contract.TargetSet) swarmspec.JobProofOptions {
	ids := make([]string, len(set.Targets))
	for i, target := range set.Targets {
		ids[i] = target.SwarmNodeID
	}
	return swarmspec.NewJobProofOptions(s.Spec, s.VersionIndex, s.JobIterationIndex, ids)
}

func serviceOf(inspected *swarm.Service) Service {
	s := Service{ID: inspected.ID, VersionIndex: int64(inspected.Version.Index), Spec: inspected.Spec}
	if inspected.JobStatus != nil {
		s.JobIterationIndex = int64(inspected.JobStatus.JobIteration.Index)
	}
	return s
}

// Inspect returns a service as it is now.
func (e *Engine) Inspect(ctx context.Context, service string) (Service, error) {
	found, err := e.find(ctx, service)
	if err != nil {
		return Service{}, err
	}
	return serviceOf(&found.Service), nil
}

// Remove deletes a service. Its containers are stopped afterwards; to be sure that they are, use
// [Engine.Stop] first.
func (e *Engine) Remove(ctx context.Context, service string) error {
	found, err := e.find(ctx, service)
	if err != nil {
		return err
	}
	if _, err := e.docker.ServiceRemove(ctx, found.Service.ID, client.ServiceRemoveOptions{}); err != nil {
		return failure("remove the service "+service, err)
	}
	return nil
}

// find begins a call on a service.
func (e *Engine) find(ctx context.Context, service string) (client.ServiceInspectResult, error) {
	if err := e.checkAPI(ctx); err != nil {
		return client.ServiceInspectResult{}, err
	}
	return e.inspect(ctx, service)
}

// serviceName keeps other text, such as "../nodes", out of a request's path.
var serviceName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (e *Engine) inspect(ctx context.Context, service string) (client.ServiceInspectResult, error) {
	if serviceName.MatchString(service) {
		found, err := e.docker.ServiceInspect(ctx, service, client.ServiceInspectOptions{})
		switch {
		case err == nil && (found.Service.ID == service || found.Service.Spec.Name == service):
			return found, nil
		case err != nil && !errdefs.IsNotFound(err) && !strings.Contains(err.Error(), "is ambiguous"):
			return client.ServiceInspectResult{}, failure("inspect the service "+service, err)
		}
	}
	return client.ServiceInspectResult{}, fmt.Errorf("%w: no service has the full id or the exact name %.64q", ErrNotFound, service)
}

// view is a service's tasks, and the service just before and just after they were listed.
type view struct {
	before, after client.ServiceInspectResult
	tasks         []swarmspec.Task
}

// steady reports whether the tasks belong to one version of the service.
func (v *view) steady() bool {
	before, after := serviceOf(&v.before.Service), serviceOf(&v.after.Service)
	return before.VersionIndex == after.VersionIndex && before.JobIterationIndex == after.JobIterationIndex
}

func (e *Engine) look(ctx context.Context, service string) (*view, error) {
	before, err := e.inspect(ctx, service)
	if err != nil {
		return nil, err
	}
	id := before.Service.ID
	tasks, err := e.docker.TaskList(ctx, client.TaskListOptions{Filters: client.Filters{}.Add("service", id)})
	if err != nil {
		return nil, failure("list the tasks of "+service, err)
	}
	after, err := e.inspect(ctx, id)
	if err != nil {
		return nil, err
	}
	return &view{before, after, swarmspec.TasksFrom(tasks.Items)}, nil
}
