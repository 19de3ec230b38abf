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
	doc, sum, err := validate.ParseRequest(q.body)
	if err := q.admit(doc.NodeID, doc.NodeToken, parseError[contract.ObservationV2Request](err)); err != nil {
		return nil, err
	}
	outcome, err := q.controller.submit(q.r.Context(), q.id, reportWithDigest(&doc.Observation, sum))
	if err != nil {
		return nil, err
	}
	return validate.Marshal(outcome.receipt(doc))
}

func (q *request) observationV1() ([]byte, error) {
	doc, err := parse[contract.ObservationV1Request](q.body)
	if err := q.admit(doc.NodeID, doc.NodeToken, err); err != nil {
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
	doc, err := parse[contract.MetricsSampleRequest](q.body)
	if err := q.admit(doc.NodeID, doc.NodeToken, err); err != nil {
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
	doc, err := parse[contract.ActionResultRequest](q.body)
	if err := q.admit(doc.NodeID, doc.NodeToken, err); err != nil {
		return nil, err
	}
	response, err := q.controller.actionResult(q.r.Context(), q.id, doc.ActionID, doc.Status, doc.ResultText)
	if err != nil {
		return nil, err
	}
	return validate.Marshal(response)
}

func (q *request) heartbeat() ([]byte, error) {
	doc, err := parse[contract.HeartbeatRequest](q.body)
	if err := q.admit(doc.NodeID, doc.NodeToken, err); err != nil {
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

func parse[T validate.Document](body []byte) (T, error) {
	doc, err := validate.Parse[T](body)
	return doc, parseError[T](err)
}

// parseError gives the problems of a T their status. It hides the undeclared names in their paths, because
// they go to the log and anyone can send them.
func parseError[T validate.Document](err error) error {
	problems, invalid := errors.AsType[validate.Problems](err)
	if !invalid {
		return err
	}
	shape := wire.ShapeOf(reflect.TypeFor[T]())
	for i := range problems {
		problems[i].Path = shape.Declared(problems[i].Path)
	}
	return &statusError{http.StatusBadRequest, problems}
}
