package controller_test

import (
	"context"
	"fmt"
	"log"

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
