package validate

import (
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// ParseReceipt is [Parse] for a receipt, and also checks that it answers request and no other. A request
// that is itself invalid binds nothing: that is one [RuleBinding] problem at the root.
func ParseReceipt(data []byte, request contract.ObservationV2Request) (contract.ObservationV2Response, error) {
	receipt, problems := readReceipt(data, &request)
	if len(problems) > 0 {
		return contract.ObservationV2Response{}, problems
	}
	return receipt, nil
}

// ObservationV2Response returns the problems of a receipt as the answer to request; see [ParseReceipt].
// Each may be given in any form that [ObservationV1] takes.
func ObservationV2Response(response, request any) []string {
	_, problems := readReceipt(response, request)
	return problems.Strings()
}

func readReceipt(response, request any) (contract.ObservationV2Response, Problems) {
	var receipt contract.ObservationV2Response
	report := wire.Read(response, &receipt, optionsFor(&receipt))
	sent, problems := read[contract.ObservationV2Request](request)
	if len(problems) > 0 {
		report.Add(wire.Root, string(RuleBinding), "cannot answer a request that is itself invalid")
	} else {
		rows{&report}.binding(&receipt, sent)
	}
	problems = conclude(&report, &receipt)
	return receipt, problems
}

func (r rows) receipt(receipt *contract.ObservationV2Response) {
	if receipt.State != contract.ReceiptStateRejected || !r.Clean(wire.Root) {
		return
	}
	if receipt.Retryable != receipt.Code.Retryable() {
		r.add("$.retryable", RuleConsistency, `must be true for the code "acceptance-race" and false for every other`)
	}
}

func (r rows) binding(receipt *contract.ObservationV2Response, request *contract.ObservationV2Request) {
	if !r.Clean(wire.Root) {
		return
	}
	sum, _ := digest.ObservationV2(request.Observation) // a valid observation has one
	for _, p := range wire.Binding(receipt, request, sum) {
		r.Add(p.Path, p.Rule, p.Message)
	}
}
