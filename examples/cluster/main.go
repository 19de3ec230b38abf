// Cluster runs a controller and four agents on loopback, and shows what they say to each other. It needs
// no Docker: the swarm of three managers and a worker is made up, and the readings are this machine's.
//
//	go run ./examples/cluster [--state FILE]
//
// With --state, the controller keeps its state in that file, and a second run carries on from the first.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/boltstore"
)

func main() {
	state := flag.String("state", "", "keep the controller's state in this `file`, and not in memory")
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), os.Stdout, *state); err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, statePath string) (err error) {
	var store controller.Store = controller.NewMemoryStore()
	if statePath != "" {
		file, openErr := boltstore.Open(statePath, boltstore.Config{})
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		store = file
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	c, err := startController(ctx, store)
	if err != nil {
		return err
	}
	err = (&tour{c, out}).run(ctx)
	cancel()
	c.running.Wait()
	return err
}
