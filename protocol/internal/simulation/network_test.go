package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

// network is a node's path to the controllers, through a balancer that picks one for each request.
type network struct {
	*node
	lastReceipt *httptest.ResponseRecorder // only the reporter's goroutine touches it
}

// A node can send two requests at once, so a request's fate depends on its body. That leaves out the claim id: which of
// those drawn at one instant goes to which action is up to the scheduler.
var claimID = regexp.MustCompile(`"claimId":"\w+"`)

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	path, body := r.URL.Path, must(io.ReadAll(r.Body))
	d := n.world.dice(fmt.Sprintf("%s %s %08x", n.id.NodeID, path, crc32.ChecksumIEEE(claimID.ReplaceAll(body, nil))))
	replies := make(chan *httptest.ResponseRecorder, 1)

	// A late packet is often late by seconds, and sometimes by more than an observation's life.
	lateness := func() time.Duration { return d.faultLength(pick(d, time.Second, 30*time.Second, 6*time.Minute)) }
	switch {
	case n.cutOff.Load() != 0 || d.fault("lost request", 4):
	case d.fault("late request", 8):
		n.send(context.Background(), d, path, body, lateness(), replies)
	case d.fault("lost reply", 4):
		n.send(context.Background(), d, path, body, d.upTo(20*time.Millisecond), nil)
	default:
		n.send(r.Context(), d, path, body, d.upTo(20*time.Millisecond), replies)
	}
	if d.fault("duplicate", 12) {
		n.send(context.Background(), d, path, body, lateness(), nil)
	}

	if d.fault("twin", 10) { // close enough to race with the original
		n.send(context.Background(), d, path, body, d.upTo(20*time.Millisecond), nil)
	}

	select {
	case <-r.Context().Done():
		time.Sleep(d.upTo(time.Millisecond)) // or requests that time out together would race for the agent's jitter
		return nil, r.Context().Err()
	case reply := <-replies:
		if reply == nil {
			return nil, errors.New("connection reset")
		}
		if path == contract.ObservationV2Endpoint {
			earlier := n.lastReceipt
			if n.lastReceipt = reply; earlier != nil && d.fault("swapped reply", 3) {
				reply = earlier
			}
		}
		return &http.Response{StatusCode: reply.Code, Body: io.NopCloser(bytes.NewReader(reply.Body.Bytes()))}, nil
	}
}

// send puts one copy of a request on its way. The controller drops it when the caller's context ends.
// The reply is nil from a controller that is down.
func (n *network) send(caller context.Context, d dice, path string, body []byte, delay time.Duration, replies chan<- *httptest.ResponseRecorder) {
	server, back := n.world.anyServer(d), d.upTo(20*time.Millisecond)
	if d.fault("late reply", 3) {
		back = d.faultLength(12 * time.Second)
	}
	n.world.tasks.Go(func() {
		time.Sleep(delay)
		reply := n.serve(caller, server.process.Load(), path, body)
		if replies != nil {
			time.Sleep(back)
			replies <- reply
		}
	})
}

func (n *network) serve(caller context.Context, p *process, path string, body []byte) *httptest.ResponseRecorder {
	if p.ctx.Err() != nil || caller.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	defer context.AfterFunc(caller, cancel)()

	reply := httptest.NewRecorder()
	if path == contract.ObservationV2Endpoint {
		defer n.world.judge.sawRequest(body)(reply)
	}
	p.handler.ServeHTTP(reply, must(http.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(body))))
	if reply.Code != http.StatusOK && reply.Code != http.StatusServiceUnavailable {
		n.world.judge.fail(badAnswer, "%s got %d at %s", n.id.NodeID, reply.Code, path)
	}
	if p.ctx.Err() != nil {
		return nil
	}
	return reply
}
