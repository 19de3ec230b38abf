package boltstore_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/boltstore"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	store, err := boltstore.Open(filepath.Join(dir, "controller.db"), boltstore.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	c, err := controller.New(controller.Config{Store: store})
	if err != nil {
		log.Fatal(err)
	}
	set, err := c.TargetSet(context.Background(), "prod")
	fmt.Println(set.Reason, err)
	// Output: never-observed <nil>
}
