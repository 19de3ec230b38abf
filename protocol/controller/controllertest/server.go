package controllertest

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

// ServerConfig sets up a [Server]. Every field is optional.
type ServerConfig struct {
	// Controller sets up the controller. Its Now defaults to the fleet's, and its Store to one in memory.
	Controller controller.Config

	// Handler sets up the handler. Its Authenticator defaults to [Fleet.Tokens].
	Handler controller.HandlerConfig
}

// Server is a real controller behind its real handler, on a loopback port. It is safe for concurrent use.
type Server struct {
	// URL is the base URL to give to agents.
	URL string

	// Controller is the controller that handles the requests.
	Controller *controller.Controller

	server  *httptest.Server
	handler http.Handler

	mu       sync.Mutex
	requests []Request
	faults   []*fault
}

// Request is one request that a [Server] has answered.
type Request struct {
	// Path is the endpoint, such as contract.ObservationV2Endpoint.
	Path string

	// Body is as much of the request's body as was read. It includes the token.
	Body []byte

	// Status is the response's status code. It is 0 if [Server.DropNext] dropped the answer.
	Status int

	// Reply is the answer's body, even if it was dropped.
	Reply []byte
}

// fault is what remains of one call of FailNext or DropNext.
type fault struct {
	path   string
	left   int
	status int // 0 drops the reply
}

// NewServer starts a server that admits the fleet's nodes. The caller must close it.
func NewServer(fleet *Fleet, cfg ServerConfig) *Server {
	if cfg.Controller.Now == nil {
		cfg.Controller.Now = fleet.cfg.Now
	}
	if cfg.Handler.Authenticator == nil {
		cfg.Handler.Authenticator = fleet.tokens
	}
	if cfg.Controller.Store == nil {
		cfg.Controller.Store = controller.NewMemoryStore()
	}
	c, err := controller.New(cfg.Controller)
	must(err)
	handler, err := controller.NewHandler(c, cfg.Handler)
	must(err)
	s := &Server{Controller: c, handler: handler}
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.server.URL
	return s
}

// Close stops the server, and waits for the requests that it is answering.
func (s *Server) Close() { s.server.Close() }

// Requests returns the requests so far, in the order in which they were answered. A request is recorded
// before its sender gets the answer.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// FailNext answers the next n requests for a path with an error status, from 400 to 599, and keeps them from
// the controller. The empty path matches every request. Calls of FailNext and DropNext take effect in order.
func (s *Server) FailNext(path string, n, status int) {
	if status < 400 || status > 599 {
		panic(fmt.Sprintf("controllertest: %d is not an error status", status))
	}
	s.addFault(&fault{path, n, status})
}

// DropNext lets the controller handle the next n requests for a path, and then closes their connections
// without an answer. The empty path matches every request.
func (s *Server) DropNext(path string, n int) { s.addFault(&fault{path, n, 0}) }

func (s *Server) addFault(f *fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, f)
}

func (s *Server) takeFault(path string) (status int, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.faults {
		if f.left > 0 && (f.path == "" || f.path == path) {
			f.left--
			return f.status, true
		}
	}
	return 0, false
}

// heldAnswer keeps an answer back until it is recorded, and still lets the handler set deadlines.
type heldAnswer struct {
	*httptest.ResponseRecorder
	connection http.ResponseWriter
}

func (a heldAnswer) Unwrap() http.ResponseWriter { return a.connection }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var body bytes.Buffer
	tapped, answer := *r, heldAnswer{httptest.NewRecorder(), w}
	tapped.Body = io.NopCloser(io.TeeReader(r.Body, &body))
	status, faulty := s.takeFault(r.URL.Path)
	if status == 0 {
		s.handler.ServeHTTP(answer, &tapped)
	} else {
		_, _ = io.Copy(io.Discard, tapped.Body) // the record shows what arrived
		http.Error(answer, http.StatusText(status), status)
	}
	if !faulty {
		status = answer.Code
	}
	s.mu.Lock()
	s.requests = append(s.requests, Request{r.URL.Path, body.Bytes(), status, answer.Body.Bytes()})
	s.mu.Unlock()
	if status == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(status)
	_, _ = w.Write(answer.Body.Bytes())
}
