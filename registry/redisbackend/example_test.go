package redisbackend_test

import (
	"context"
	"log"

	"github.com/redis/go-redis/v9"

	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/redisbackend"
)

func ExampleNew() {
	client := redis.NewClusterClient(&redis.ClusterOptions{
		Addrs:                 []string{"redis-1.example.com:6379", "redis-2.example.com:6379"},
		ContextTimeoutEnabled: true,
	})
	defer client.Close()

	backend, err := redisbackend.New(client)
	if err != nil {
		log.Fatal(err)
	}
	reg, err := registry.New(registry.Config{Backend: backend, Prefix: "shop", Buckets: 4})
	if err != nil {
		log.Fatal(err)
	}
	workers, err := reg.Lookup(context.Background(), "api.example.com", "/invoices", registry.LookupOptions{})
	log.Print(workers, err)
}
