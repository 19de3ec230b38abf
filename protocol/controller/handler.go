package controller

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/body"
)

const (
	defaultBodyTimeout      = 30 * time.Second
	defaultMaxBytesInFlight = 2 * contract.MaxDocumentBytes
)

// HandlerConfig sets up [NewHandler]. The logger and the hooks are in the controller's [Config].
type HandlerConfig struct {
	// Authenticator says which node of which cluster sent a request. The default is the controller, which
	// knows the tokens of [Controller.Enroll].
	Authenticator Authenticator

	// MaxBodyBytes is the size of the largest request. The default and maximum is 16 MiB. A manager's
	// observation takes about 160 bytes for each node of its swarm.
	MaxBodyBytes int64

	// BodyTimeout is how long a request's body may take to arrive. The default is 30 seconds. A shorter
	// ReadTimeout of the http.Server wins. BodyTimeout has no effect behind a ResponseWriter that hides the
	// connection from http.ResponseController.
	BodyTimeout time.Duration

	// MaxBytesInFlight bounds the total size of the bodies over 64 KiB that are being read or handled. One
	// that does not fit gets 503 and Retry-After at once. Smaller bodies are not counted, and never wait for
	// larger ones. The default is 32 MiB, and the minimum is MaxBodyBytes.
	//
	// Bodies whose first 4 KiB hold no valid node id and token share only MaxBodyBytes of this total,
	// so that unauthenticated senders cannot crowd out a manager's report.
	MaxBytesInFlight int64
}

type handler struct {
	controller    *Controller
	authenticator Authenticator
	limits        *body.Limits
}

// NewHandler returns an HTTP handler for the five endpoints that package contract names, all under /spark/.
// Tokens travel in the request bodies, so serve it over TLS.
//
// Every protocol response has status 200, even a rejection. Any other status has a fixed body:
//
//   - 400 for an invalid request, and 401 for an unknown node or a wrong token;
//   - 404 for another path, and 405 for a method other than POST;
//   - 408 for a body that is too slow, and 413 for one that is too large;
//   - 503 when the store or the authenticator fails, or too many large bodies are in flight.
//
// The cause goes to [Config.OnRefusal] and, except for 404 and 405, to [Config.Logger].
func NewHandler(c *Controller, cfg HandlerConfig) (http.Handler, error) {
	if c == nil {
		return nil, invalid("a handler needs a controller")
	}
	if cfg.Authenticator == nil {
		cfg.Authenticator = c
	}
	cfg.MaxBodyBytes = cmp.Or(cfg.MaxBodyBytes, contract.MaxDocumentBytes)
	if cfg.MaxBodyBytes < 0 || cfg.MaxBodyBytes > contract.MaxDocumentBytes {
		return nil, invalid("MaxBodyBytes must be from 1 to %d, not %d", contract.MaxDocumentBytes, cfg.MaxBodyBytes)
	}
	cfg.MaxBytesInFlight = cmp.Or(cfg.MaxBytesInFlight, defaultMaxBytesInFlight)
	if cfg.MaxBytesInFlight < cfg.MaxBodyBytes {
		return nil, invalid("MaxBytesInFlight must be at least MaxBodyBytes, which is %d, not %d", cfg.MaxBodyBytes, cfg.MaxBytesInFlight)
	}
	var err error
	if cfg.BodyTimeout, err = checkDuration("BodyTimeout", cfg.BodyTimeout, defaultBodyTimeout); err != nil {
		return nil, err
	}
	return &handler{c, cfg.Authenticator, body.NewLimits(cfg.MaxBodyBytes, cfg.MaxBytesInFlight, cfg.BodyTimeout)}, nil
}

// request is one HTTP request while it is being handled.
type request struct {
	*handler
	w    http.ResponseWriter
	r    *http.Request
	body body.Body

	authCalled bool     // whether the authenticator has been called
	id         Identity // zero unless it accepted the token
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	q := request{handler: h, w: w, r: r, body: h.limits.Open(w, r)}
	defer q.body.Release()
	if reply, err := q.answer(); err != nil {
		q.refuse(err)
	} else {
		q.write(http.StatusOK, reply)
	}
}

func (q *request) answer() ([]byte, error) {
	var endpoint func() ([]byte, error)
	switch q.r.URL.Path {
	case contract.ObservationV2Endpoint:
		endpoint = q.observationV2
	case contract.ObservationV1Endpoint:
		endpoint = q.observationV1
	case contract.MetricsSampleEndpoint:
		endpoint = q.metricsSample
	case contract.ActionResultEndpoint:
		endpoint = q.actionResult
	case contract.HeartbeatEndpoint:
		endpoint = q.heartbeat
	default:
		q.body.Skip()
		return nil, errNotFound
	}
	if q.r.Method != http.MethodPost {
		q.body.Skip()
		return nil, errBadMethod
	}
	if err := q.body.Read(func() bool { return q.sender() == Identity{} }); err != nil {
		return nil, &statusError{bodyStatus(err), err}
	}
	return endpoint()
}

func (q *request) write(status int, reply []byte) {
	header := q.w.Header()
	header["Content-Type"] = []string{"application/json"}
	header["Content-Length"] = []string{strconv.Itoa(len(reply))}
	q.w.WriteHeader(status)
	_, _ = q.w.Write(reply) // an agent that gets no answer asks again
}
