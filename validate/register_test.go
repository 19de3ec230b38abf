package validate_test

import (
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"testing"

	"github.com/go-playground/validator/v10"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
	"github.com/swarmpact/swarmpact/validate"
)

func fieldErrors(err error) []string {
	var list []string
	all, _ := errors.AsType[validator.ValidationErrors](err)
	for _, e := range all {
		list = append(list, e.Namespace()+" "+e.Tag())
	}
	return list
}

func TestRegisterReportsEachProblemOnce(t *testing.T) {
	v := validator.New(validator.WithRequiredStructEnabled())
	validate.Register(v)
	for _, k := range wireKinds() {
		zero := reflect.Zero(k.Type).Interface()
		var want []string
		for _, problem := range found(k.Check(zero)) {
			want = append(want, k.Type.Name()+problem[1:])
		}
		require.Equal(t, want, fieldErrors(v.Struct(zero)))
	}
	require.NoError(t, v.Struct(new(wiretest.Request())))
}

func TestRegisterReachesIntoTheCallersStructs(t *testing.T) {
	v := validator.New()
	v.SetTagName("binding")
	validate.Register(v)
	type job struct {
		Request *contract.ObservationV2Request
		Absent  *contract.TargetSet
		Targets []contract.Target `binding:"dive"`
	}
	request, targets := wiretest.Request(), wiretest.TargetSet().Targets
	require.NoError(t, v.Struct(job{Request: &request, Targets: targets}))

	type sample = contract.NodeMetricsSample
	require.Len(t, fieldErrors(v.Struct(struct{ sample }{sample{MemoryUsedMB: -1}})), 1)

	request.NodeToken = contract.NewSecret("hunter2 x").Wire()
	request.Observation.ManagerSnapshot.Nodes[0].ManagerStatus.Reachability = "far"
	targets[0].Platform = "linux"
	err := v.Struct(job{Request: &request, Targets: targets})
	require.Equal(t, []string{
		"job.Request.nodeToken format",
		"job.Request.observation.managerSnapshot.nodes[0].managerStatus.reachability enum",
		"job.Targets[0].platform format",
	}, fieldErrors(err))
	require.NotContains(t, fmt.Sprintf("%v %+v", err, err.(validator.ValidationErrors)[0].Value()), "hunter2") //nolint:errorlint // the validator returns it unwrapped
}

func TestRegisterNamesGoFields(t *testing.T) {
	v := validator.New()
	validate.Register(v)
	type job struct{ Request contract.ObservationV2Request }
	value := job{wiretest.Request()}
	require.NoError(t, v.Struct(value))

	value.Request.NodeID = ""
	value.Request.Observation.ManagerSnapshot.Nodes[1].Role = "boss"
	var got [][3]string
	all, _ := errors.AsType[validator.ValidationErrors](v.Struct(value))
	for _, e := range all {
		got = append(got, [3]string{e.Field(), e.StructField(), e.Tag()})
	}
	require.Equal(t, [][3]string{
		{"nodeId", "NodeID", "format"},
		{"observation.managerSnapshot.nodes[1].role", "Observation.ManagerSnapshot.Nodes[1].Role", "enum"},
	}, got)
	require.Equal(t, "job.Request.NodeID", all[0].StructNamespace())

	snapshot := wiretest.Snapshot()
	snapshot.NodeCount++
	require.Equal(t, []string{"ManagerSnapshot.nodeCount count"}, fieldErrors(v.Struct(snapshot)))
}

func TestAValidatorTreatsASecretAsAString(t *testing.T) {
	type config struct {
		Token contract.Secret `validate:"required,min=16"`
	}
	registered := validator.New()
	validate.Register(registered)
	for _, v := range []*validator.Validate{validator.New(), registered} {
		require.NoError(t, v.Struct(config{contract.NewSecret("hunter2-hunter2-")}))
		require.Equal(t, []string{"config.Token required"}, fieldErrors(v.Struct(config{})))

		err := v.Struct(config{contract.NewSecret("hunter2")})
		require.Equal(t, []string{"config.Token min"}, fieldErrors(err))
		all, _ := errors.AsType[validator.ValidationErrors](err)
		require.NotContains(t, fmt.Sprintf("%v %+v %#v %s", err, all[0], all[0].Value(), marshal(t, all[0].Value())), "hunter2")
	}
}

// go mod tidy puts what a dependency's tests import into its user's go.sum.
func TestTheCoresTestsImportNoDockerOrRedis(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-test", ".", "../contract", "../digest",
		"../internal/codec", "../internal/document", "../internal/lex", "../internal/rule", "../internal/wire").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "testify")
	require.NotRegexp(t, "moby|redis|bbolt", string(out))
}
