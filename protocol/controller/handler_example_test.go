package controller_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

func ExampleTokenAuthenticator_Rotate() {
	old, next := contract.NewSecret("the-old-token"), contract.NewSecret("the-new-token")
	tokens := controller.NewTokenAuthenticator()
	admits := func(token contract.Secret) bool {
		_, err := tokens.Authenticate(context.Background(), "node-1", token)
		return err == nil
	}
	if err := tokens.Add(controller.Identity{ClusterID: "prod", NodeID: "node-1"}, old); err != nil {
		log.Fatal(err)
	}

	if err := tokens.Rotate("node-1", next); err != nil {
		log.Fatal(err)
	}
	fmt.Println("old:", admits(old), "new:", admits(next))

	tokens.RevokeOld("node-1") // once the agent has the new token
	fmt.Println("old:", admits(old), "new:", admits(next))
	// Output:
	// old: true new: true
	// old: false new: true
}

func ExampleRefusal() {
	tokens := controller.NewTokenAuthenticator()
	_ = tokens.Add(controller.Identity{ClusterID: "prod", NodeID: "node-1"}, contract.NewSecret("a-long-random-token"))
	c, _ := controller.New(controller.Config{OnRefusal: func(id controller.Identity, r controller.Refusal) {
		fmt.Println(r.Status, "for", id.NodeID, "at", r.Path)
	}})
	handler, _ := controller.NewHandler(c, controller.HandlerConfig{Authenticator: tokens})

	noSample := strings.NewReader(`{"nodeId":"node-1","nodeToken":"a-long-random-token"}`)
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, contract.MetricsSampleEndpoint, noSample))
	// Output: 400 for node-1 at /spark/v1/nodes/metrics-sample
}
