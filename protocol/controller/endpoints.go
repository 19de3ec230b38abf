package controller

import (
	"errors"
	"net/http"
	"reflect"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/validate"
)

func (q *request) observationV2() ([]byte, error) {
	var sum contract.Digest
	doc, err := parse(q, func(data []byte) (doc contract.ObservationV2Request, err error) {
		doc, sum, err = validate.ParseRequest(data)
		return doc, err
	})
	if err := q.admit(doc.NodeID, doc.NodeToken.Secret, err); err != nil {
		return nil, err
	}
	outcome, err := q.controller.submit(q.r.Context(), q.id, reportWithDigest(&doc.Observation, sum))
	if err != nil {
		return nil, err
	}
	return validate.Marshal(outcome.receipt(doc))
}

func (q *request) observationV1() ([]byte, error) {
	doc, err := parse(q, validate.Parse[contract.ObservationV1Request])
	if err := q.admit(doc.NodeID, doc.NodeToken.Secret, err); err != nil {
		return nil, err
	}
	report, err := reportOf(doc.Observation)
	if err != nil {
		return nil, err
	}
	outcome, err := q.controller.submit(q.r.Context(), q.id, report)
	if err != nil {
		return nil, err
	}
	return validate.Marshal(outcome.responseV1())
}

func (q *request) metricsSample() ([]byte, error) {
	doc, err := parse(q, validate.Parse[contract.MetricsSampleRequest])
	if err := q.admit(doc.NodeID, doc.NodeToken.Secret, err); err != nil {
		return nil, err
	}
	response, err := q.controller.sample(q.r.Context(), q.id, doc.Sample)
	if err != nil {
		return nil, err
	}
	for i := range response.PendingActions {
		response.PendingActions[i].NodeID = doc.NodeID // as in a receipt, the name that the agent knows
	}
	return validate.Marshal(response)
}

func (q *request) actionResult() ([]byte, error) {
	doc, err := parse(q, validate.Parse[contract.ActionResultRequest])
	if err := q.admit(doc.NodeID, doc.NodeToken.Secret, err); err != nil {
		return nil, err
	}
	response, err := q.controller.SubmitClaimedResult(q.r.Context(), q.id, doc.ActionID, doc.ClaimID, doc.Status, doc.ResultText)
	if err != nil {
		return nil, err
	}
	return validate.Marshal(response)
}

func (q *request) heartbeat() ([]byte, error) {
	doc, err := parse(q, validate.Parse[contract.HeartbeatRequest])
	if err := q.admit(doc.NodeID, doc.NodeToken.Secret, err); err != nil {
		return nil, err
	}
	if err := q.controller.heartbeat(q.r.Context(), q.id, doc.Metrics, doc.RuntimeInfo); err != nil {
		return nil, err
	}
	return validate.Marshal(contract.HeartbeatResponse{Accepted: true})
}

// admit authenticates a document's sender, unless parsing it failed.
func (q *request) admit(nodeID string, token contract.Secret, parseErr error) error {
	if parseErr != nil {
		return parseErr
	}
	return q.authenticate(q.r.Context(), nodeID, token)
}

// parse decodes the request's body. It hides the undeclared names in the paths of any problems, because
// those go to the log and anyone can send them.
func parse[T validate.Document](q *request, decode func([]byte) (T, error)) (T, error) {
	if slots := q.body.ParseSlots(q.id == Identity{}); slots != nil {
		slots <- struct{}{}
		defer func() { <-slots }()
	}
	doc, err := decode(q.body.Bytes())
	problems, invalid := errors.AsType[validate.Problems](err)
	if !invalid {
		return doc, err
	}
	shape := wire.ShapeOf(reflect.TypeFor[T]())
	for i := range problems {
		problems[i].Path = shape.Declared(problems[i].Path)
	}
	return doc, &statusError{http.StatusBadRequest, problems}
}
