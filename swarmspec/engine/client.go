package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
	"go.opentelemetry.io/otel/trace/noop"
)

// A moby client has two limits that a long-running agent cannot accept. Its API version can only go down,
// even with ForceNegotiate, so it is locked out when Docker is upgraded and drops old versions. And it decodes
// whole answers into strict types, so one unexpected value in an unused field fails a call.
//
// An Engine therefore sends its requests through a client of its own for the current API version. That client
// uses the caller's HTTP client, so the caller's TLS, dialer, hooks, tracing and headers all apply.

const minAPIVersion = "1.41"

// clientSettings holds what an Engine copies from the caller's client.
type clientSettings struct {
	http          *http.Client
	scheme        string
	headers       map[string]string
	userAgent     *string
	pinnedVersion string // empty unless the caller chose one
}

// settingsOf reads settings for which moby has no accessors. It changes nothing. It returns nil for a release
// of moby that stores them differently, and the engine then uses the caller's client with those two limits.
func settingsOf(docker *client.Client) *clientSettings {
	fields, complete := reflect.ValueOf(docker).Elem(), true
	field := func(name string, zero any) reflect.Value {
		if value := fields.FieldByName(name); value.IsValid() && value.Type() == reflect.TypeOf(zero) {
			return value
		}
		complete = false
		return reflect.ValueOf(zero)
	}
	s := &clientSettings{
		http:          (*http.Client)(field("client", (*http.Client)(nil)).UnsafePointer()),
		scheme:        field("scheme", "").String(),
		headers:       map[string]string{},
		userAgent:     (*string)(field("userAgent", (*string)(nil)).UnsafePointer()),
		pinnedVersion: cmp.Or(field("envAPIVersion", "").String(), field("manualAPIVersion", "").String()),
	}
	for name, value := range field("customHTTPHeaders", map[string]string(nil)).Seq2() {
		s.headers[name.String()] = value.String()
	}
	if !complete || s.http == nil {
		return nil
	}
	return s
}

func (s *clientSettings) newClient(host, version string) (*client.Client, error) {
	httpClient := *s.http
	httpClient.Transport = bodyCapture{s.http.Transport}
	options := []client.Opt{
		client.WithHost(host), client.WithHTTPClient(&httpClient), client.WithScheme(s.scheme), client.WithHTTPHeaders(s.headers),
		client.WithAPIVersion(version),
		client.WithTraceProvider(noop.NewTracerProvider()), // the caller's transport traces each request already
	}
	if s.userAgent != nil {
		options = append(options, client.WithUserAgent(*s.userAgent))
	}
	return client.New(options...)
}

// docker returns the client for the version that negotiate chose last.
func (e *Engine) docker() *client.Client { return e.current.Load() }

// negotiate begins every call. It chooses the highest API version that both sides speak, unless the caller
// pinned one, and refuses a version below minAPIVersion.
func (e *Engine) negotiate(ctx context.Context) error {
	const tooOld = "the %s uses Docker API %s, but at least %s is needed: older versions silently turn a job into a replicated service"
	ping, err := e.original.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true})
	switch {
	case ping.APIVersion != "" && versions.LessThan(ping.APIVersion, minAPIVersion):
		return precondition(tooOld, "engine", ping.APIVersion, minAPIVersion)
	case err != nil:
		return wrapError("reach the engine", err)
	}
	docker := e.docker()
	if e.settings != nil {
		version := client.MaxAPIVersion
		if ping.APIVersion != "" && versions.LessThan(ping.APIVersion, version) {
			version = ping.APIVersion
		}
		if version = cmp.Or(e.settings.pinnedVersion, version); docker == e.original || docker.ClientVersion() != version {
			if docker, err = e.settings.newClient(e.original.DaemonHost(), version); err != nil {
				return fmt.Errorf("use Docker API %s: %w", version, err)
			}
			e.current.Store(docker)
		}
	}
	if versions.LessThan(docker.ClientVersion(), minAPIVersion) {
		return precondition(tooOld, "client", docker.ClientVersion(), minAPIVersion)
	}
	return nil
}

// query is one GET request, made through the moby client. It returns the decoded answer.
type query func(context.Context, *client.Client) (any, error)

// get returns the body of a query's answer as the engine sent it, and decodes it into result unless that is nil.
// The result's type should have only the members that are needed.
func (e *Engine) get(ctx context.Context, doing string, result any, q query) ([]byte, error) {
	var body bytes.Buffer
	decoded, err := q(context.WithValue(ctx, bodyKey{}, &body), e.docker())
	if err == nil && e.settings == nil {
		err = json.NewEncoder(&body).Encode(decoded)
	}
	if err == nil && result != nil {
		err = json.Unmarshal(body.Bytes(), result)
	}
	if err != nil {
		return nil, wrapError(doing, err)
	}
	return body.Bytes(), nil
}

type bodyKey struct{}

// bodyCapture diverts a successful response to the buffer in its request's context, if there is one. The moby
// client gets null to decode in its place.
type bodyCapture struct{ next http.RoundTripper }

func (k bodyCapture) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := k.next.RoundTrip(request)
	body, wanted := request.Context().Value(bodyKey{}).(*bytes.Buffer)
	if err != nil || !wanted || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	if _, err := body.ReadFrom(response.Body); err != nil {
		return nil, err
	}
	response.Body, response.ContentLength = io.NopCloser(strings.NewReader("null")), -1
	return response, nil
}
