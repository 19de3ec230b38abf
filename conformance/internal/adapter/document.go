package adapter

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

// documentRequest is a request of the ops that take a document as text.
type documentRequest struct {
	Kind     string   `json:"kind"`
	Document *string  `json:"document"`
	Bytes    []byte   `json:"documentBase64"`
	Request  *string  `json:"request"`
	Now      *float64 `json:"now"`
}

// readDocument returns the request with the document in Bytes, however it came.
func readDocument(line []byte) (documentRequest, error) {
	var r documentRequest
	if err := json.Unmarshal(line, &r); err != nil {
		return r, err
	}
	if (r.Document == nil) == (r.Bytes == nil) {
		return r, errors.New("the request needs either document or documentBase64")
	}
	if r.Document != nil {
		r.Bytes = []byte(*r.Document)
	}
	return r, nil
}

func readKind(line []byte) (documentRequest, kind.Kind, error) {
	r, err := readDocument(line)
	if err != nil {
		return r, kind.Kind{}, err
	}
	k, err := kind.Find(r.Kind)
	return r, k, err
}

func validateOp(line []byte) (any, error) {
	r, k, err := readKind(line)
	switch {
	case err != nil:
		return nil, err
	case r.Request == nil:
		_, err = k.Parse(r.Bytes)
	case k.Name != kind.Receipt:
		return nil, fmt.Errorf("only the kind %s takes a request", kind.Receipt)
	default:
		request, invalid := validate.Parse[contract.ObservationV2Request]([]byte(*r.Request))
		if invalid != nil {
			return nil, fmt.Errorf("the bound request is invalid: %w", invalid)
		}
		_, err = validate.ParseReceipt(r.Bytes, request)
	}
	return map[string]any{"problems": kind.Problems(err)}, nil
}

func digestOp(line []byte) (any, error) {
	r, k, err := readKind(line)
	if err != nil {
		return nil, err
	}
	input, sum, err := k.Digest(r.Bytes)
	return map[string]any{"input": string(input), "digest": sum}, err
}

func freshOp(line []byte) (any, error) {
	r, err := readDocument(line)
	if err != nil {
		return nil, err
	}
	if r.Now == nil || *r.Now != float64(contract.Millis(*r.Now)) {
		return nil, errors.New("the request needs now, in whole milliseconds")
	}
	set, invalid := validate.Parse[contract.TargetSet](r.Bytes)
	return map[string]bool{"fresh": invalid == nil && set.Fresh(contract.Millis(*r.Now).Time())}, nil
}
