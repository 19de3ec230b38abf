package validate

import (
	"reflect"
	"slices"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/swarmpact/swarmpact/contract"
)

// Register makes v run [Check] on every document that it meets, at the top or inside your own structs,
// and the rules that apply to a part on its own, such as a contract.Target. The checks are struct-level,
// so they work whatever tag name v reads, gin's "binding" among them. As with any registration, call it
// before v is in use.
//
// Each problem becomes a validator.FieldError whose Field is the problem's path without "$.", whose Tag
// is its rule and whose Param is its message. Its Value is empty, so that no secret reaches a log.
//
// The checks see the decoded value. What a lenient decoder has already dropped or mended, such as a
// repeated or unknown member, only [Parse] can refuse.
func Register(v *validator.Validate) {
	types := []any{
		contract.ObservationV1{}, contract.ObservationV1Request{}, contract.ObservationV1Response{},
		contract.ObservationV2{}, contract.ObservationV2Request{}, contract.ObservationV2Response{},
		contract.SnapshotDocument{}, contract.ManagerSnapshot{}, contract.SnapshotNode{}, contract.ManagerStatus{},
		contract.TargetSet{}, contract.Target{},
		contract.NodeMetrics{}, contract.NodeMetricsSample{}, contract.MetricsSampleRequest{}, contract.MetricsSampleResponse{},
		contract.NodeAction{}, contract.ActionResultRequest{}, contract.ActionResultResponse{},
		contract.ServeZoneServiceRuntimeInfo{}, contract.NodeRuntimeInfo{},
		contract.ClusterNode{}, contract.ClusterNodeData{}, contract.SSHKey{},
		contract.HeartbeatRequest{}, contract.HeartbeatResponse{},
	}
	v.RegisterStructValidation(func(level validator.StructLevel) {
		current, parent := level.Current(), reflect.Indirect(level.Parent())
		if !current.Field(0).CanInterface() { // an unexported field of the caller's, which reflection cannot copy
			return
		}
		// The validator visits nested structs too, and the check of their parent covers them.
		if parent.IsValid() && parent.Type() != current.Type() &&
			slices.ContainsFunc(types, func(t any) bool { return reflect.TypeOf(t) == parent.Type() }) {
			return
		}
		pointer := reflect.New(current.Type())
		for i := range current.NumField() { // one by one, since a struct embedded under an unexported name cannot be read whole
			pointer.Elem().Field(i).Set(current.Field(i))
		}
		for _, p := range check(pointer.Interface()) {
			field := strings.TrimPrefix(p.Path, "$.")
			level.ReportError("", field, field, string(p.Rule), p.Message)
		}
	}, types...)
}
