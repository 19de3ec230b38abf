package agent

import (
	"context"
	"fmt"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/validate"
)

// encodedObservation is a valid request that is ready to be sent, any number of times.
type encodedObservation struct {
	request contract.ObservationV2Request
	body    []byte
	digest  contract.Digest // of the observation
}

func (c *Client) encodeObservation(observation contract.ObservationV2) (*encodedObservation, error) {
	request := contract.ObservationV2Request{NodeID: c.nodeID, NodeToken: c.token().Wire(), Observation: observation}
	body, sum, err := validate.MarshalRequest(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return &encodedObservation{request, body, sum}, nil
}

// sendObservation posts e and reads its receipt. It encodes e again only if the token has changed.
func (c *Client) sendObservation(ctx context.Context, e *encodedObservation) (contract.ObservationV2Response, error) {
	var none contract.ObservationV2Response
	if !e.request.NodeToken.Equal(c.token()) {
		renewed, err := c.encodeObservation(e.request.Observation)
		if err != nil {
			return none, err
		}
		*e = *renewed
	}
	r, err := c.post(ctx, contract.ObservationV2Endpoint, e.body, maxShortReply)
	if err != nil {
		return none, err
	}
	if r.status != nil && !claimsToBeReceipt(r.body) {
		return none, r.status
	}
	receipt, err := validate.Parse[contract.ObservationV2Response](r.body)
	if err != nil {
		return none, c.invalidReply(r, err)
	}
	unbound := validate.Problems(wire.Binding(&receipt, &e.request, e.digest))
	switch {
	case unbound == nil:
		return receipt, nil
	case len(unbound) == 1 && receipt.ObservationDigest != e.digest:
		return none, fmt.Errorf("%w: %w (%w)", ErrInvalidReply, ErrDigestMismatch, c.redact().err(unbound))
	}
	return none, c.invalidReply(r, unbound)
}

// claimsToBeReceipt tells a receipt, valid or not, from an error page: it is a JSON object with the member
// observationDigest. The difference matters, because after an invalid receipt the observation may have
// been accepted.
func claimsToBeReceipt(body []byte) bool {
	return member(body, "observationDigest") != nil
}
