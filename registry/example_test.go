package registry_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/swarmpact/swarmpact/registry"
)

func Example() {
	ctx := context.Background()
	reg, err := registry.New(registry.Config{}) // in memory
	if err != nil {
		log.Fatal(err)
	}

	// A worker registers, and stays registered until its session ends.
	session, err := reg.Register(ctx, registry.Registration{
		ClientID:   "billing-v42", // Drain acts on this ID, so each release needs its own
		Hostname:   "api.example.com",
		Namespaces: []string{"/invoices"},
		Env:        "prod",
		Metadata:   []byte(`{"url":"http://billing-1:8080"}`),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close(ctx)

	// A gateway finds it.
	workers, err := reg.Lookup(ctx, "api.example.com", "/invoices", registry.LookupOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, worker := range workers {
		fmt.Printf("%s %s\n", worker.Env, worker.Metadata)
	}
	// Output: prod {"url":"http://billing-1:8080"}
}

// A higher epoch takes a namespace from another env.
func ExampleRegistry_Register() {
	ctx := context.Background()
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	reg, err := registry.New(registry.Config{Now: func() time.Time { return noon }})
	if err != nil {
		log.Fatal(err)
	}
	deploy := func(env string, epoch int64) (*registry.Session, error) {
		return reg.Register(ctx, registry.Registration{
			ClientID: "billing-" + env, Hostname: "api.example.com", Namespaces: []string{"/invoices"}, Env: env, Epoch: epoch,
		})
	}

	blue, err := deploy("blue", 1)
	if err != nil {
		log.Fatal(err)
	}
	_, err = deploy("green", 1)
	fmt.Println(err)

	green, err := deploy("green", 2)
	if err != nil {
		log.Fatal(err)
	}
	defer green.Close(ctx)
	fmt.Println(blue.Heartbeat(ctx))

	_, err = reg.Lookup(ctx, "api.example.com", "/invoices", registry.LookupOptions{})
	if quarantine, ok := errors.AsType[*registry.QuarantineError](err); ok {
		fmt.Println("try again in", quarantine.Until.Sub(noon))
	}
	// Output:
	// conflict: api.example.com/invoices is bound to blue at epoch 1
	// displaced: api.example.com/invoices is bound to green at epoch 2
	// try again in 30s
}

// A deployment drops no request if it keeps the env, raises the epoch, and then
// drains the old release, which has a client ID of its own.
func ExampleRegistry_Drain() {
	ctx := context.Background()
	reg, err := registry.New(registry.Config{HeartbeatInterval: 10 * time.Millisecond})
	if err != nil {
		log.Fatal(err)
	}
	start := func(clientID string, epoch int64) *registry.Session {
		session, err := reg.Register(ctx, registry.Registration{
			ClientID: clientID, Hostname: "api.example.com", Namespaces: []string{"/invoices"}, Env: "prod", Epoch: epoch,
		})
		if err != nil {
			log.Fatal(err)
		}
		return session
	}
	old, next := start("billing-v1", 1), start("billing-v2", 2)
	defer next.Close(ctx)

	if err := reg.Drain(ctx, "billing-v1", 50*time.Millisecond); err != nil {
		log.Fatal(err)
	}
	<-old.Done()
	fmt.Println(old.Err())

	workers, err := reg.Lookup(ctx, "api.example.com", "/invoices", registry.LookupOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, worker := range workers {
		fmt.Println(worker.ClientID)
	}
	// Output:
	// drain deadline reached
	// billing-v2
}
