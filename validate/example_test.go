package validate_test

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-playground/validator/v10"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/validate"
)

func ExampleParse() {
	_, err := validate.Parse[contract.ActionResultRequest]([]byte(
		`{"nodeId": "node-1", "nodeToken": null, "status": "pending"}`))
	if problems, ok := errors.AsType[validate.Problems](err); ok {
		for _, p := range problems {
			fmt.Println(p.Rule, "-", p)
		}
	}
	// Output:
	// type - $.nodeToken: must be a string
	// enum - $.status: must be one of "running", "succeeded", "failed"
	// required - $.actionId: is required
}

func ExampleCheck() {
	observation := contract.NewObservationV2Worker("w1").Stamped("session-1", 1, 1798189200000)
	fmt.Println(validate.Check(observation))

	observation.SwarmClusterID = "swarm-1"
	fmt.Println(validate.Check(observation))
	// Output:
	// <nil>
	// $.swarmClusterId: must be left out unless controlAvailable is true
}

func ExampleTargetSet() {
	fmt.Println(validate.TargetSet(map[string]any{
		"schemaVersion": 1, "state": "unavailable", "cloudlyClusterId": "cluster-1", "generation": -1, "changedAt": 0, "reason": "stale",
	}))
	// Output: [$.generation: must be from 0 to 9007199254740991]
}

func ExampleParseReceipt() {
	request := contract.ObservationV2Request{
		NodeID:      "node-1",
		NodeToken:   contract.NewSecret("token").Wire(),
		Observation: contract.NewObservationV2Worker("w1").Stamped("session-1", 1, 1798189200000),
	}
	sum, _ := digest.ObservationV2(request.Observation)
	reply, _ := json.Marshal(contract.NewAcceptedReceipt(request, sum, 1798189200040, 1))

	receipt, err := validate.ParseReceipt(reply, request)
	fmt.Println(receipt.State, err)

	request.NodeID = "node-2"
	_, err = validate.ParseReceipt(reply, request)
	fmt.Println(err)
	// Output:
	// accepted <nil>
	// $.nodeId: must match the request
}

func ExampleRegister() {
	v := validator.New()
	validate.Register(v)

	type upload struct {
		Tenant string `validate:"required"`
		Sample contract.NodeMetricsSample
	}
	problems, _ := errors.AsType[validator.ValidationErrors](v.Struct(upload{"acme", contract.NodeMetricsSample{MemoryUsedMB: -1}}))
	fmt.Println(problems[0].Namespace(), problems[0].Tag(), problems[0].Param())
	// Output: upload.Sample.memoryUsedMB range must be a finite number, 0 or more
}

func ExampleMarshal() {
	body, err := validate.Marshal(contract.ActionResultResponse{Message: "a < b"})
	fmt.Println(string(body), err)

	_, err = validate.Marshal(contract.NodeMetricsSample{MemoryUsedMB: -1})
	fmt.Println(err)
	// Output:
	// {"accepted":false,"message":"a < b"} <nil>
	// $.memoryUsedMB: must be a finite number, 0 or more
}

func ExampleParseRequest() {
	request, sum, err := validate.ParseRequest([]byte(`{"nodeId": "node-1", "nodeToken": "token", "observation": {
		"schemaVersion": 2, "reporterSessionId": "7f3c2a9e-5b1d-4c8e-9a60-2d4f8b7e1c35", "observationSequence": 1,
		"observedAt": 1798189200000, "state": "member", "localSwarmNodeId": "mkkda8qgl18u9muowsqgl6e3l", "controlAvailable": false}}`))
	if err != nil {
		fmt.Println(err)
		return
	}
	receipt := contract.NewAcceptedReceipt(request, sum, 1798189200040, 1)
	fmt.Println(receipt.NodeID, receipt.ObservationDigest)
	// Output: node-1 sha256:b2b2c8c44bfd7df368928dfdddb70e30971da4f66241845cfeea9b07684dfaa6
}
