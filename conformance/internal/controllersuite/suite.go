// Package controllersuite tests a running controller over HTTP, as one enrolled node.
//
// The checks run one after another, and each starts its own session, so any of them can run alone or again.
// They make no assumption about the node's earlier state, the rest of its cluster, or the controller's
// settings, and they take their times from the controller's clock.
package controllersuite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// Controller mirrors conformance.Controller, which documents the fields.
type Controller struct {
	URL            string
	NodeID         string
	Token          contract.Secret
	AllowPlainHTTP bool
	Transport      http.RoundTripper
	Enqueue        func(context.Context) error
}

// check is one scenario. It is unsupported when its endpoint is.
type check struct {
	id, why  string
	endpoint endpoint.Endpoint
	run      func(*client)
}

// target is the controller under test, and what the checks so far have learned about it.
type target struct {
	Controller
	base    *url.URL
	token   *transcript.Token
	timeout time.Duration

	reached    bool            // it has answered a request
	served     map[string]bool // by path, for the optional endpoints that were tried
	clock      clock
	latest     contract.Millis // the observedAt of the node's report
	generation int64           // the highest in a receipt
}

// Run runs the suite.
func Run(ctx context.Context, controller Controller, cfg runner.Config) (runner.Result, error) {
	base, err := controller.check()
	if err != nil {
		return runner.Result{}, err
	}
	if controller.Transport == nil {
		own := &http.Transport{Proxy: http.ProxyFromEnvironment, ExpectContinueTimeout: time.Second, MaxResponseHeaderBytes: 64 << 10}
		if isLoopback(base.Hostname()) {
			own.Proxy = nil
		}
		defer own.CloseIdleConnections()
		controller.Transport = own
	}
	t := &target{
		Controller: controller, base: base, token: transcript.NewToken(controller.Token.Reveal()),
		timeout: cmp.Or(cfg.Timeout, runner.DefaultHTTPTimeout), served: map[string]bool{},
	}
	plan := runner.Plan{Subject: "controller", Noun: "check", Limit: runner.HTTPLimit(t.timeout)}
	// Wrong tokens come last, in case the controller locks a node out after a few.
	for _, c := range slices.Concat(acceptanceChecks(v2), acceptanceChecks(v1), messageChecks(), actionChecks(), httpChecks(), authChecks()) {
		plan.Checks = append(plan.Checks, runner.Check{ID: c.id, Why: c.why, Run: func(ctx context.Context) error {
			client := &client{target: t, ctx: ctx, errorBodies: map[int][]byte{}}
			client.log.Hide(t.token)
			return transcript.Catch(func() {
				client.requireServed(c.endpoint)
				c.run(client)
			})
		}})
	}
	return runner.Run(ctx, plan, cfg)
}

// check returns the parsed URL. Its errors quote no value, since a token may have been given for any of them.
func (c Controller) check() (*url.URL, error) {
	u, err := url.Parse(c.URL)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("the URL must have the form https://host[:port][/path]")
	case u.Scheme == "http" && !c.AllowPlainHTTP && !isLoopback(u.Hostname()):
		return nil, errors.New("plain HTTP would expose the token beyond loopback: use https, or pass --allow-plain-http (in Go, set AllowPlainHTTP)")
	case !rule.ID(c.NodeID):
		return nil, errors.New("the node id must be 1 to 128 of A-Z a-z 0-9 . _ : -")
	case !rule.Token(c.Token.Reveal()):
		return nil, fmt.Errorf("the token must be one line of 1 to %d characters from ! to ~, without spaces", rule.MaxToken)
	}
	return u, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// clock estimates the controller's clock from the time in one receipt.
type clock struct {
	read contract.Millis
	at   time.Time // zero until there is a receipt
}

func (c clock) now() contract.Millis {
	if c.at.IsZero() {
		return contract.MillisOf(time.Now())
	}
	return c.read.Add(time.Since(c.at))
}
