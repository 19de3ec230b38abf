// Registry walks through the life of a worker registry: workers register, meet a
// conflict, are displaced, wait out a quarantine, drain, gain a bucket and are
// forgotten. It moves its own clock, so it takes no time.
//
// It runs in memory, or on Redis or Redis Cluster:
//
//	go run ./examples/registry
//	go run ./examples/registry --redis HOST:PORT[,HOST:PORT...]
//
// On Redis it uses a random key prefix, and deletes its keys when it is done.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/swarmpact/swarmpact/registry"
	"github.com/swarmpact/swarmpact/registry/redisbackend"
)

func main() {
	addrs := flag.String("redis", "", "`address` of Redis, or of Redis Cluster nodes separated by commas (default: in memory)")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), os.Stdout, *addrs); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, addrs string) error {
	if addrs == "" {
		return play(ctx, out, registry.NewMemoryBackend(), "example")
	}
	client, err := connect(ctx, strings.Split(addrs, ","))
	if err != nil {
		return err
	}
	defer client.Close()
	backend, err := redisbackend.New(client)
	if err != nil {
		return err
	}
	prefix := "example-" + rand.Text()
	return errors.Join(play(ctx, out, backend, prefix), deleteKeys(ctx, client, prefix))
}

// connect asks the first server whether it is part of a cluster.
func connect(ctx context.Context, addrs []string) (redis.UniversalClient, error) {
	if addrs[0] == "" {
		return nil, errors.New("--redis must start with an address")
	}
	first := redis.NewClient(&redis.Options{Addr: addrs[0]})
	defer first.Close()
	info, err := first.Info(ctx, "cluster").Result()
	if err != nil {
		return nil, fmt.Errorf("reach Redis at %s: %w", addrs[0], err)
	}
	if strings.Contains(info, "cluster_enabled:1") {
		return redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs}), nil
	}
	return redis.NewClient(&redis.Options{Addr: addrs[0]}), nil
}

func deleteKeys(ctx context.Context, client redis.UniversalClient, prefix string) error {
	_, err := client.Pipelined(ctx, func(pipeline redis.Pipeliner) error {
		for bucket := range raisedBuckets {
			for _, name := range []string{"workers", "ns_workers", "bindings", "bindepochs", "client_config", "client_metadata", "settings"} {
				pipeline.Del(ctx, fmt.Sprintf("%s:{%s.%d}:%s", prefix, prefix, bucket, name))
			}
		}
		return nil
	})
	return err
}
