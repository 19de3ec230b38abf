package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
)

const minAPIVersion = "1.41"

// connection is a moby client for an engine of one API version. Such a client's version can only go down, so it
// would be locked out when Docker is upgraded and drops old versions. An Engine builds a new one instead.
type connection struct {
	*client.Client
	engineVersion string
}

// connect uses the highest version that both sides speak. The caller's options come last, so a version that they
// pin wins, and their hooks see each request's real address.
func (e *Engine) connect(engineVersion string) error {
	version := client.MaxAPIVersion
	if engineVersion != "" && versions.LessThan(engineVersion, version) {
		version = engineVersion
	}
	docker, err := client.New(slices.Concat([]client.Opt{client.WithAPIVersion(version), client.WithHTTPRequestHook(readdress)}, e.options)...)
	if err != nil {
		return fmt.Errorf("make a Docker client: %w", err)
	}
	if old := e.current.Swap(&connection{docker, engineVersion}); old != nil {
		return old.Close()
	}
	return nil
}

// docker returns the connection that negotiate chose last.
func (e *Engine) docker() *connection { return e.current.Load() }

// negotiate begins every call. It follows the engine's API version, and refuses one below minAPIVersion.
func (e *Engine) negotiate(ctx context.Context) error {
	const tooOld = "the %s uses Docker API %s, but at least %s is needed: older versions silently turn a job into a replicated service"
	switch ping, err := e.docker().Ping(ctx, client.PingOptions{}); {
	case ping.APIVersion != "" && versions.LessThan(ping.APIVersion, minAPIVersion):
		return precondition(tooOld, "engine", ping.APIVersion, minAPIVersion)
	case err != nil:
		return wrapError("reach the engine", err)
	case ping.APIVersion != e.docker().engineVersion:
		if err := e.connect(ping.APIVersion); err != nil {
			return err
		}
	}
	if version := e.docker().ClientVersion(); versions.LessThan(version, minAPIVersion) {
		return precondition(tooOld, "client", version, minAPIVersion)
	}
	return nil
}

// get returns a resource as the engine sent it, and decodes it into result unless that is nil. The result's type
// should have only the members that are needed.
func (e *Engine) get(ctx context.Context, doing string, result any, path string, filters client.Filters) ([]byte, error) {
	r := request{method: http.MethodGet, path: path}
	if len(filters) > 0 {
		encoded, _ := json.Marshal(filters) // a map of strings
		r.query = url.Values{"filters": {string(encoded)}}
	}
	body, err := e.send(ctx, r)
	if err == nil && result != nil {
		err = json.Unmarshal(body, result)
	}
	if err != nil {
		return nil, wrapError(doing, err)
	}
	return body, nil
}

// request is a call of the Engine API whose JSON must not pass through moby's types. They refuse a whole answer for
// one unexpected value, and the client respells the image in a spec, which restarts the service's tasks.
type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
}

type requestKey struct{}

// send returns the body of the answer. moby's client has no method for a plain request, but ImageLoad leaves both
// bodies alone, and a request hook may change the rest. That keeps the caller's transport, TLS and headers, and
// moby's errors. The client's Dialer would lose the headers, a proxy and a custom transport.
func (e *Engine) send(ctx context.Context, r request) ([]byte, error) {
	answer, err := e.docker().ImageLoad(context.WithValue(ctx, requestKey{}, r), bytes.NewReader(r.body))
	if failure, ok := errors.AsType[*url.Error](err); ok { // its text has the address from before the hook
		return nil, reworded{err, strings.Replace(err.Error(), failure.Error(), failure.Err.Error(), 1)}
	} else if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}

// readdress is the hook that makes send's request of ImageLoad's.
func readdress(sent *http.Request) error {
	r, ok := sent.Context().Value(requestKey{}).(request)
	if !ok {
		return nil
	}
	versioned, ok := strings.CutSuffix(sent.URL.Path, "/images/load")
	if !ok {
		return client.ErrRedirect
	}
	sent.Method, sent.URL.Path, sent.URL.RawQuery = r.method, versioned+r.path, r.query.Encode()
	sent.Header.Set("Content-Type", "application/json")
	maps.Copy(sent.Header, r.header)
	return nil
}

type reworded struct {
	error
	text string
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.error }
