package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// UpgradeOptions holds the settings of [Engine.Upgrade]. Both are optional.
type UpgradeOptions struct {
	// Timeout bounds the call, apart from bringing the old replicas back. The default is 10 minutes.
	Timeout time.Duration

	// Progress is called with a line of text as each step begins, on the calling goroutine.
	Progress func(step string)
}

// Upgrade gives a replicated service another image, so that no old container runs beside a new one. It pulls the
// image, stops the service, proves that, pins the digest, scales back and waits as [Engine.WaitRunning] does. A
// service that was at 0 stays there. After a crash the same call finishes the work, and after success it changes
// nothing, unless the reference is a tag that has moved.
//
// If the image cannot be pulled, or a task may run on a node that is down, the error is [ErrPrecondition] and nothing
// is changed. If the stop is not proven later, or ctx ends meanwhile, Upgrade scales back on the old image before it
// returns. If the new image does not run, the error says why, and an Upgrade to the old image is the way back.
// Of two overlapping calls with different images, one may end with [ErrConflict].
func (e *Engine) Upgrade(ctx context.Context, service, imageReference string, options UpgradeOptions) (Service, error) {
	wait, err := WaitOptions{Timeout: options.Timeout}.withDefaults(defaultWaitTimeout)
	if err != nil {
		return Service{}, err
	}
	if _, ok := imageref.Parse(imageReference); !ok {
		return Service{}, invalid("the image must be repository[:tag] or repository@sha256:…, with the repository in lower case")
	}
	ctx, cancel := context.WithTimeout(ctx, wait.Timeout)
	defer cancel()

	u := upgrade{Engine: e, service: service, reference: imageReference, progress: progress{report: options.Progress}}
	if err := e.poll(ctx, wait.PollInterval, func() error { return u.step(ctx) }); err != nil {
		return Service{}, errors.Join(u.undo(context.WithoutCancel(ctx), wait.PollInterval), err)
	}
	name, replicas := u.last.after.Spec.Name, replicasOf(u.last.after.Spec.Mode)
	if replicas == 0 {
		return u.last.after.service()
	}
	u.say("waiting until %s runs %s, replicas: %d", name, u.pinned, replicas)
	running, err := e.waitRunning(ctx, u.service, wait, maxCrashes)
	switch {
	case err != nil && u.oldImage != "":
		return Service{}, fmt.Errorf("%s was upgraded from %s, but does not run: %w", name, u.oldImage, err)
	case err == nil && !sameImage(u.pinned, imageOf(running.Spec)):
		return Service{}, fmt.Errorf("%w: another writer has changed the image of %s", ErrConflict, name)
	}
	return running, err
}

// maxCrashes is how often one replica may fail on the new image before Upgrade gives up.
const maxCrashes = 3

// halted lists the states in which another writer's rolling update stays until the next update of the service.
var halted = []swarm.UpdateState{swarm.UpdateStatePaused, swarm.UpdateStateRollbackPaused, swarm.UpdateStateRollbackCompleted}

// upgrade is one call of Upgrade. It writes twice: to stop the service, and to pin it and scale it back. Each
// step starts from the service as it is, so a write that was lost, or made by another process, needs no care.
type upgrade struct {
	*Engine
	progress
	service, reference string

	pinned    string // once the image is pulled
	oldImage  string
	last      *census
	wrote     bool      // it has sent the stop
	stoppedAt time.Time // when it first saw the service stopped for an upgrade
	overtaken bool
	stuck     steady
}

func (u *upgrade) step(ctx context.Context) error {
	c, err := u.census(ctx, u.service)
	if err != nil {
		return err
	}
	u.last, u.service = c, c.after.ID // a new service of the same name is not this one
	name, replicas, underway := c.after.Spec.Name, replicasOf(c.after.Spec.Mode), c.record.Upgrade != ""
	if err := checkPreconditions(&c.after.Service, ScaleOptions{}); err != nil {
		return err
	}
	image := c.after.image()
	switch done := sameImage(u.pinned, image); {
	case u.pinned == "":
		return cmp.Or(u.pull(ctx, image), errAgain)
	case !u.stoppedAt.IsZero() && done == underway: // it runs another image, or is being upgraded again
		u.overtaken = true
		return fmt.Errorf("%w: another writer has changed %s during its upgrade", ErrConflict, name)
	case done && underway: // the way back from an upgrade that never pinned
		return cmp.Or(u.rescale(ctx, c, change{replicas: &c.record.Replicas}, comeback{}), errAgain)
	case done && u.stoppedAt.IsZero() && slices.Contains(halted, orZero(c.after.UpdateStatus).State):
		return cmp.Or(u.rewrite(ctx, c, change{replicas: &replicas}, c.record.comeback), errAgain)
	case done:
		return nil
	case underway && u.stoppedAt.IsZero():
		u.stoppedAt = time.Now()
	}
	u.oldImage = image

	switch err := u.checkEnded(ctx, c); {
	case errors.Is(err, ErrFailed) && !underway:
		return precondition("a stop of %s could not be proven: %w", name, err)
	case err != nil && !errors.Is(err, ErrPending):
		return err
	case replicas > 0 && !c.nodesAreReady():
		return err // soon they are ready or down
	case replicas > 0:
		u.say("stopping %s, replicas: %d", name, replicas)
		u.wrote = true
		// Cut short, the stop could still be stored after undo has looked for it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		return cmp.Or(u.rewrite(ctx, c, change{replicas: new(int64(0))}, comeback{replicas, u.reference}), errAgain)
	}
	u.say("waiting until %s has stopped", name)
	if err := u.advanceStop(ctx, c, &u.stuck); errors.Is(err, ErrPending) && underway && time.Since(u.stoppedAt) > u.timeToStop(c) {
		return final{fmt.Errorf("%w: %w", ErrTimeout, err)}
	} else if err != nil {
		return err
	}
	return cmp.Or(u.pin(ctx, c), errAgain)
}

// pull needs no registry for a digest that the service already has.
func (u *upgrade) pull(ctx context.Context, current string) (err error) {
	ref, _ := imageref.Parse(u.reference)
	if ref.Digest != "" && ref.Is(current) {
		u.pinned = current
		return nil
	}
	u.say("pulling %s", u.reference)
	image, err := u.Pull(ctx, u.reference)
	if err != nil {
		return precondition("%w", err)
	}
	u.pinned = image.DigestReference
	return nil
}

// pin gives the stopped service its image, and its replicas if an upgrade took them.
func (u *upgrade) pin(ctx context.Context, c *census) error {
	auth, err := u.authForChange(ctx, c.after.image(), u.pinned)
	if err != nil {
		return err
	}
	to := change{image: u.pinned, auth: auth}
	if c.record.Upgrade == "" {
		u.say("pinning %s", u.pinned)
		return u.rewrite(ctx, c, to, c.record.comeback)
	}
	// Swarm takes an old task without restarts for a replica, and never starts it if it has the new spec. Each
	// update at 0 replicas clears one from every slot.
	if slices.ContainsFunc(c.tasks, func(task swarmspec.Task) bool {
		return task.DesiredState == swarm.TaskStateShutdown && !restarts(task)
	}) {
		return cmp.Or(u.rewrite(ctx, c, change{}, c.record.comeback), pending(changedDuringListing))
	}
	u.say("pinning %s", u.pinned)
	to.replicas = &c.record.Replicas
	return u.rescale(ctx, c, to, comeback{})
}

// undo scales the service back on its old image, if this call stopped it or took that upgrade over. Its
// error says what became of the service, and is nil if there was nothing to undo.
func (u *upgrade) undo(ctx context.Context, interval time.Duration) error {
	if u.last == nil || u.overtaken || !u.wrote && u.stoppedAt.IsZero() && u.last.record.Upgrade != u.reference {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, u.timeToStop(u.last))
	defer cancel()
	var undone error
	err := u.poll(ctx, interval, func() error {
		c, err := u.census(ctx, u.service)
		if err != nil || c.record.Upgrade == "" {
			return err
		}
		u.say("bringing %s back on its old image, replicas: %d", c.after.Spec.Name, c.record.Replicas)
		if err = u.rescale(ctx, c, change{replicas: &c.record.Replicas}, comeback{}); err == nil {
			undone = fmt.Errorf("%s is scaled back to %d on its old image", c.after.Spec.Name, c.record.Replicas)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s may be left at 0 replicas; repeat the call: %w", u.last.after.Spec.Name, err)
	}
	return undone
}

// nodesAreReady reports whether the nodes of all live tasks are ready. The nodes must have been loaded.
func (c *census) nodesAreReady() bool {
	for _, t := range c.live {
		if c.nodes[t.NodeID].unreachable() != "" {
			return false
		}
	}
	return true
}

func sameImage(a, b string) bool {
	ref, ok := imageref.Parse(a)
	return ok && ref.Is(b)
}
