package contract_test

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/swarmpact/swarmpact/contract"
)

func ExampleNewObservationV2Worker() {
	at := contract.MillisOf(time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC))
	data, _ := json.Marshal(contract.NewObservationV2Worker("w1").Stamped("session-1", 1, at))
	fmt.Println(string(data))
	// Output:
	// {"schemaVersion":2,"reporterSessionId":"session-1","observationSequence":1,"observedAt":1798189200000,"state":"member","localSwarmNodeId":"w1","controlAvailable":false}
}

func ExampleTargetSet_Fresh() {
	accepted := contract.Millis(1798189200000)
	set := contract.NewReadyTargetSet("cluster-1", "swarm-1", 1, accepted, accepted.Add(5*time.Minute), nil)
	fmt.Println(set.Fresh(accepted.Time().Add(time.Minute)))
	fmt.Println(set.Fresh(accepted.Time().Add(time.Hour)))
	// Output:
	// true
	// false
}

func ExampleSecret() {
	key := contract.SSHKey{KeyName: "deploy", Public: "ssh-ed25519 AAAA", Private: contract.NewSecret("hunter2").Wire()}
	fmt.Printf("%+v\n", key)
	fmt.Println(key.Private.Reveal())
	// Output:
	// {KeyName:deploy Public:ssh-ed25519 AAAA Private:[redacted]}
	// hunter2
}
