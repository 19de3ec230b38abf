package controller

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/validate"
)

func (h *handler) observationV2(ctx context.Context, body []byte) ([]byte, error) {
	request, err := parse[contract.ObservationV2Request](body)
	if err != nil {
		return nil, err
	}
	outcome, err := observe(ctx, h, request.NodeID, request.NodeToken, request.Observation)
	if err != nil {
		return nil, err
	}
	return outcome.receipt(request).MarshalJSON()
}

func (h *handler) observationV1(ctx context.Context, body []byte) ([]byte, error) {
	request, err := parse[contract.ObservationV1Request](body)
	if err != nil {
		return nil, err
	}
	outcome, err := observe(ctx, h, request.NodeID, request.NodeToken, request.Observation)
	if err != nil {
		return nil, err
	}
	return json.Marshal(outcome.responseV1())
}

func observe[O contract.ObservationV1 | contract.ObservationV2](ctx context.Context, h *handler, nodeID string, token contract.Secret, observation O) (ObservationOutcome, error) {
	id, err := h.authenticate(ctx, nodeID, token)
	if err != nil {
		return ObservationOutcome{}, err
	}
	report, err := reportOf(observation)
	if err != nil {
		return ObservationOutcome{}, err
	}
	return h.controller.submit(ctx, id, report)
}

func (h *handler) metricsSample(ctx context.Context, body []byte) ([]byte, error) {
	request, err := parse[contract.MetricsSampleRequest](body)
	if err != nil {
		return nil, err
	}
	id, err := h.authenticate(ctx, request.NodeID, request.NodeToken)
	if err != nil {
		return nil, err
	}
	response, err := h.controller.sample(ctx, id, request.Sample)
	if err != nil {
		return nil, err
	}
	for i := range response.PendingActions {
		response.PendingActions[i].NodeID = request.NodeID // as in a receipt, the name that the agent knows
	}
	return json.Marshal(response)
}

func (h *handler) actionResult(ctx context.Context, body []byte) ([]byte, error) {
	request, err := parse[contract.ActionResultRequest](body)
	if err != nil {
		return nil, err
	}
	id, err := h.authenticate(ctx, request.NodeID, request.NodeToken)
	if err != nil {
		return nil, err
	}
	response, err := h.controller.SubmitActionResult(ctx, id, request.ActionID, request.Status, request.ResultText)
	if err != nil {
		return nil, err
	}
	return json.Marshal(response)
}

func parse[T validate.Document](body []byte) (T, error) {
	request, err := validate.Parse[T](body)
	if problems, invalid := errors.AsType[validate.Problems](err); invalid {
		shape := wire.ShapeOf(reflect.TypeFor[T]())
		for i := range problems { // they go to the log, and anyone can send them
			problems[i].Path = shape.Declared(problems[i].Path)
		}
		return request, &refusal{http.StatusBadRequest, problems}
	}
	return request, err
}

// authenticate keeps the token out of its error, whatever the authenticator wrote. It keeps a refused
// node id out too, since an agent that is set up wrongly may send its token there.
func (h *handler) authenticate(ctx context.Context, nodeID string, token contract.Secret) (Identity, error) {
	id, err := h.cfg.Authenticator.Authenticate(ctx, nodeID, token)
	if errors.Is(err, ErrUnauthenticated) {
		return Identity{}, &refusal{http.StatusUnauthorized, ErrUnauthenticated}
	}
	if err == nil {
		err = id.check()
	}
	if err != nil {
		return Identity{}, errors.New("authenticator: " + strings.ReplaceAll(err.Error(), token.Reveal(), token.String()))
	}
	return id, nil
}
