package controllersuite

import (
	"fmt"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
)

const running, succeeded, failed = "running", "succeeded", "failed"

// actionChecks covers the controller's side of "Actions" in docs/protocol.md. It posts only for actions that it
// has queued, and leaves them finished.
func actionChecks() []check {
	e := endpoint.ActionResult
	return []check{
		{"actions/listed", "a sample's reply lists the actions that are pending, each time and oldest first", e, func(c *client) {
			ids := []string{c.enqueue(), c.enqueue(), c.enqueue()}
			for i, status := range []string{running, succeeded, failed} {
				c.wantListed(ids, ids[i:])
				c.wantPost(ids[i], status, "", true)
			}
			c.wantListed(ids, nil)
			c.wantPost(ids[0], failed, "", true)
		}},
		{"actions/transitions", "a post changes an action until it has ended, and may be repeated", e, func(c *client) {
			for _, history := range [][]string{{succeeded}, {failed}, {running, running, succeeded}, {running, failed}} {
				id := c.enqueue()
				for _, status := range history {
					c.wantPost(id, status, "", true)
				}
				for _, status := range []string{running, succeeded, failed, running} {
					c.wantPost(id, status, "", status == history[len(history)-1])
				}
			}
		}},
		{"actions/claim-id", "a controller may keep the first claimId, and then refuses any other", e, checkClaimID},
	}
}

func checkClaimID(c *client) {
	id, first, second := c.enqueue(), newID(), newID()
	c.wantPost(id, running, first, true)
	if answer[contract.ActionResultResponse](c, c.post(endpoint.ActionResult, c.result(id, running, second))).Accepted {
		c.wantPost(id, failed, first, true)
		transcript.Stop(runner.Unsupported("the controller accepts a second claimant"))
	}
	c.wantPost(id, running, first, true)
	c.wantPost(id, failed, second, false)
	c.wantPost(id, succeeded, first, true)
	c.wantPost(id, succeeded, first, true)
	c.wantPost(id, succeeded, second, false)

	id = c.enqueue()
	c.wantPost(id, failed, first, true)
	c.wantPost(id, failed, second, false)

	// A peer without claim ids works with one that has them.
	for _, claims := range [][2]string{{first, ""}, {"", second}} {
		id = c.enqueue()
		c.wantPost(id, running, claims[0], true)
		c.wantPost(id, succeeded, claims[1], true)
	}
}

func (c *client) result(id, status, claimID string) object {
	body := c.credentials()
	if body["actionId"], body["status"] = id, status; claimID != "" {
		body["claimId"] = claimID
	}
	return body
}

func (c *client) wantPost(id, status, claimID string, accepted bool) {
	if answer[contract.ActionResultResponse](c, c.post(endpoint.ActionResult, c.result(id, status, claimID))).Accepted != accepted {
		c.failf("want accepted: %v", accepted)
	}
}

// listed sends a sample, and returns the ids of the actions in its reply.
func (c *client) listed() (ids []string) {
	for _, action := range c.wantSampleAccepted(c.request(endpoint.Sample)).PendingActions {
		ids = append(ids, action.ID)
	}
	return ids
}

// awaitListing samples until the list fits, since a controller may answer from a list that is a little old.
func (c *client) awaitListing(what string, fits func(ids []string) bool) {
	for giveUp := time.Now().Add(c.timeout); !fits(c.listed()); c.sleep(retryPause) {
		if time.Now().After(giveUp) {
			c.failf("want %s in pendingActions within %v", what, c.timeout)
		}
	}
}

// wantListed wants exactly these of the given actions listed, in order.
func (c *client) wantListed(among, want []string) {
	c.awaitListing(fmt.Sprintf("%q, of %q,", want, among), func(ids []string) bool {
		return slices.Equal(want, slices.DeleteFunc(ids, func(id string) bool { return !slices.Contains(among, id) }))
	})
}

// enqueue has an action queued for the node, and returns its id.
func (c *client) enqueue() (id string) {
	if c.Enqueue == nil {
		transcript.Stop(runner.Unsupported("the suite was given no way to queue an action"))
	}
	before := c.listed()
	if err := c.Enqueue(c.ctx); err != nil {
		transcript.Stop(runner.Broke(c.log.Report("cannot queue an action: " + err.Error())))
	}
	c.awaitListing("the action that was queued", func(ids []string) bool {
		if ids = slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(before, id) }); len(ids) > 1 {
			c.failf("want one new action in pendingActions, got %d", len(ids))
		} else if len(ids) == 1 {
			id = ids[0]
		}
		return id != ""
	})
	return id
}
