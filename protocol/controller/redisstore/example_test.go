package redisstore_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/redisstore"
)

func ExampleNew() {
	options, err := redis.ParseURL(os.Getenv("REDIS_URL"))
	if err != nil {
		log.Fatal(err)
	}
	store, err := redisstore.New(redis.NewClient(options), redisstore.Config{})
	if err != nil {
		log.Fatal(err)
	}
	c, err := controller.New(controller.Config{Store: store})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.TargetSet(context.Background(), "prod"))
}
