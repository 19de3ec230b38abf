// Package adapter answers the conformance protocol with this library, through its public API alone.
package adapter

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
)

// MaxLine bounds a request: two documents of the largest size, each byte escaped.
const MaxLine = 2*6*contract.MaxDocumentBytes + 1<<20

// An op takes the whole request line and returns the reply. Its error is sent as {"error": …}.
var ops = map[string]func(request []byte) (any, error){
	"validate":  validateOp,
	"digest":    digestOp,
	"fresh":     freshOp,
	"observe":   observeOp,
	"exchange":  exchangeOp,
	"compile":   compileOp,
	"prove-job": proveJobOp,
	"stopped":   stoppedOp,
}

var errUnsupported = errors.New("unsupported")

// Serve answers each line of in with one line on out, until in ends. It passes over blank lines.
func Serve(in io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, MaxLine)
	for lines.Scan() {
		request := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(request) == 0 {
			continue
		}
		if _, err := out.Write(append(Answer(request), '\n')); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a request line is longer than %d bytes", MaxLine)
	}
	return lines.Err()
}

// Answer returns the reply to one request, without a line break.
func Answer(request []byte) []byte {
	reply, err := dispatch(request)
	if errors.Is(err, errUnsupported) {
		return []byte(`{"unsupported":true}`)
	}
	var line []byte
	if err == nil {
		line, err = json.Marshal(reply)
	}
	if err != nil {
		line, _ = json.Marshal(map[string]string{"error": err.Error()}) // strings always marshal
	}
	return line
}

func dispatch(request []byte) (any, error) {
	var head struct {
		Op string `json:"op"`
	}
	if err := json.Unmarshal(request, &head); err != nil {
		return nil, fmt.Errorf("the request is not a JSON object with an op: %w", err)
	}
	// The ops read with encoding/json, which would silently repair bad UTF-8 and lone surrogates.
	if !jsontext.Value(request).IsValid(jsontext.AllowDuplicateNames(true)) {
		return nil, errors.New("the request is not a JSON object in UTF-8; send such a document as documentBase64")
	}
	if head.Op == "" {
		return nil, errors.New("the request has no op")
	}
	op, known := ops[head.Op]
	if !known {
		return nil, errUnsupported
	}
	return op(request)
}
