package body

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/internal/rule"
)

// Credentials returns the members nodeId and nodeToken of what has been read, if they come before its first
// syntax error.
func (b *Body) Credentials() (nodeID, token string) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(b.data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if decoder.PeekKind() != '{' {
		return "", ""
	}
	_, err := decoder.ReadToken()
	for err == nil && (nodeID == "" || token == "") {
		var name, value string
		if name, err = readShortString(decoder); err == nil {
			value, err = readShortString(decoder)
		}
		switch name {
		case "nodeId":
			nodeID = value
		case "nodeToken":
			token = value
		}
	}
	return nodeID, token
}

// readShortString reads the next value, and returns "" unless it is a string that could be a token.
func readShortString(decoder *jsontext.Decoder) (string, error) {
	const longest = len(`""`) + rule.MaxToken*len(`\u0000`)
	value, err := decoder.ReadValue()
	if err != nil || value.Kind() != '"' || len(value) > longest {
		return "", err
	}
	text, _ := jsontext.AppendUnquote(nil, value) // it replaces bad UTF-8, which no id or token has
	return string(text), nil
}
