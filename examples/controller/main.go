// Controller is a cluster controller to deploy. It serves agents over TLS, keeps its state in a file, and
// takes an operator's requests on a Unix socket beside that file:
//
//	controller -cert cert.pem -key key.pem -state DIR &
//	curl --fail-with-body --unix-socket DIR/admin.sock -X POST 'http://c/nodes/node-1?type=vm' >token
//	curl --fail-with-body --unix-socket DIR/admin.sock -X POST 'http://c/nodes/node-1/actions/reboot?drain'
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/boltstore"
)

func main() {
	address, cluster := flag.String("listen", ":8443", "the agents' `address`"), flag.String("cluster", "prod", "the cluster's `id`")
	cert, key := flag.String("cert", "cert.pem", "the TLS certificate's `file`"), flag.String("key", "key.pem", "its key's `file`")
	dir := flag.String("state", "/var/lib/swarmpact-controller", "the `directory` for the state and the socket")
	flag.Parse()
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()

	check(os.MkdirAll(*dir, 0o700))
	store := must(boltstore.Open(*dir+"/controller.db", boltstore.Config{}))
	c := must(controller.New(controller.Config{Store: store, Logger: slog.Default()}))
	agents := &http.Server{Handler: must(controller.NewHandler(c, controller.HandlerConfig{})), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	operators := &http.Server{Handler: admin(c, *cluster)}
	_ = os.Remove(*dir + "/admin.sock") // a killed process leaves it; the store's lock shows that none is running
	socket, port := must(net.Listen("unix", *dir+"/admin.sock")), must(net.Listen("tcp", *address))
	check(os.Chmod(*dir+"/admin.sock", 0o600))
	log.Println("listening on", port.Addr())
	go func() { check(agents.ServeTLS(port, *cert, *key)) }()
	go func() { check(operators.Serve(socket)) }()
	<-terminated.Done()
	check(errors.Join(agents.Shutdown(context.Background()), operators.Shutdown(context.Background()), store.Close()))
}

func admin(c *controller.Controller, cluster string) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, f func(*http.Request, controller.Identity) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if answer, err := f(r, controller.Identity{ClusterID: cluster, NodeID: r.PathValue("node")}); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			} else if token, ok := answer.(contract.Secret); ok {
				_, _ = io.WriteString(w, token.Reveal()+"\n")
			} else {
				_ = json.NewEncoder(w).Encode(answer)
			}
		})
	}
	type id = controller.Identity
	route("GET /targets", func(r *http.Request, _ id) (any, error) { return c.TargetSet(r.Context(), cluster) })
	route("GET /nodes", func(r *http.Request, _ id) (any, error) { return c.Nodes(r.Context(), cluster) })
	route("POST /nodes/{node}", func(r *http.Request, node id) (any, error) {
		return c.Enroll(r.Context(), node, controller.EnrollOptions{NodeType: contract.NodeType(r.FormValue("type"))})
	})
	route("POST /nodes/{node}/token", func(r *http.Request, node id) (any, error) { // replaces one that was lost or has leaked
		if err := c.RevokeTokens(r.Context(), node); err != nil {
			return nil, err
		}
		return c.RotateToken(r.Context(), node)
	})
	route("DELETE /nodes/{node}", func(r *http.Request, node id) (any, error) { return "removed", c.Remove(r.Context(), node) })
	route("GET /nodes/{node}/actions", func(r *http.Request, node id) (any, error) { return c.Actions(r.Context(), node) })
	route("POST /nodes/{node}/actions/{name}", func(r *http.Request, node id) (any, error) {
		return c.Enqueue(r.Context(), node, contract.NodeActionName(r.PathValue("name")), controller.EnqueueOptions{DrainFirst: r.URL.Query().Has("drain")})
	})
	return mux
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil && !errors.Is(err, http.ErrServerClosed) {
		log.Fatal(err)
	}
}
