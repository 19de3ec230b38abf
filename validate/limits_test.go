package validate_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
	"github.com/swarmpact/swarmpact/validate"
)

func TestProblemsEndAfter100(t *testing.T) {
	for _, faults := range []int{100, 101, 5000} {
		set := wiretest.TargetSet()
		set.Targets[0].NodeName = ""
		set.Targets = slices.Repeat(set.Targets, faults)
		for _, list := range [][]string{found(validate.Check(set)), parse[contract.TargetSet](string(marshal(t, set)))} {
			require.Len(t, list, min(faults, 101))
			require.Equal(t, "$.targets[99].nodeName format", list[99])
			require.Equal(t, faults > 100, slices.Contains(list, "$ limit"))
		}
	}
}

func TestGoValuesHaveTheLimitsToo(t *testing.T) {
	set := wiretest.TargetSet()
	set.Targets = make([]contract.Target, 20001)
	require.Equal(t, []string{"$.targets limit"}, found(validate.Check(set)))
	require.Equal(t, []string{"$.targets limit"}, parse[contract.TargetSet](string(marshal(t, set))))

	action := contract.NodeAction{ID: "a", NodeID: "n", ActionName: "reboot", Status: "pending", ResultText: strings.Repeat("x", 65536)}
	reply := contract.MetricsSampleResponse{PendingActions: slices.Repeat([]contract.NodeAction{action}, 255)}
	require.NoError(t, validate.Check(reply))
	reply.PendingActions = append(reply.PendingActions, action)
	require.Equal(t, []string{"$ limit"}, found(validate.Check(reply)))
}

// encoding/json would write each of these characters as six bytes.
func TestTheSizeLimitIsOnWhatMarshalWrites(t *testing.T) {
	action := contract.NodeAction{ID: "a", NodeID: "n", ActionName: "reboot", Status: "pending", ResultText: strings.Repeat("<&\u2028", 13000)}
	reply := contract.MetricsSampleResponse{Message: ">", PendingActions: slices.Repeat([]contract.NodeAction{action}, 257)}
	sent, err := validate.Marshal(reply)
	require.NoError(t, err)

	reply.Message += strings.Repeat(">", contract.MaxDocumentBytes-len(sent))
	sent, err = validate.Marshal(reply)
	require.NoError(t, err)
	require.Len(t, sent, contract.MaxDocumentBytes)
	require.NoError(t, validate.Check(reply))

	reply.Message += ">"
	_, err = validate.Marshal(reply)
	require.Equal(t, []string{"$ limit"}, found(err))
	require.Equal(t, err, validate.Check(reply))
}

func TestALongNameIsCutInAPath(t *testing.T) {
	for name, want := range map[string]string{
		strings.Repeat("a", 1024):      "$." + strings.Repeat("a", 1024),
		strings.Repeat("a", 1025):      `$["` + strings.Repeat("a", 1024) + `…"]`,
		strings.Repeat(`\u20ac`, 5000): `$["` + strings.Repeat("€", 341) + `…"]`,
	} {
		require.Contains(t, parse[contract.TargetSet](`{"`+name+`":0}`), want+" unknown-member")
		require.Equal(t, []string{want + " duplicate-member"}, parse[contract.ActionResultResponse](`{"`+name+`":0,"`+name+`":0}`))
		require.Empty(t, parse[contract.ActionResultResponse](`{"`+name+`1":0,"`+name+`2":0,"accepted":true}`), "names are compared whole")
	}
}

func TestTheEarliestRepeatIsReported(t *testing.T) {
	require.Equal(t, []string{"$.x.m7 duplicate-member"},
		parse[contract.ActionResultResponse](`{"accepted":true,"x":{`+members(1000)+`,"m7":0,`+members(1000)+`}}`))
}

func members(count int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = `"m` + strconv.Itoa(i) + `":0`
	}
	return strings.Join(list, ",")
}
