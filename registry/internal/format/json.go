package format

import (
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Object holds the text of each member of a JSON object. Of two members with
// one name it has the later, as Redis's cjson does.
type Object map[string]string

// ParseObject returns nil unless text is one JSON object within MaxDepth.
func ParseObject(text string) Object {
	parts, ok := split(text, '{')
	if !ok {
		return nil
	}
	object := make(Object, len(parts)/2)
	for i := 0; i < len(parts); i += 2 {
		object[unquote(parts[i])] = parts[i+1]
	}
	return object
}

// Text returns a member that is a string, and "" for any other.
func (o Object) Text(name string) string { return unquote(o[name]) }

// Integer returns a member that is a whole number from 0 to MaxInteger.
func (o Object) Integer(name string) (int64, bool) {
	n, err := strconv.ParseFloat(o[name], 64)
	if err != nil || n < 0 || n > MaxInteger || n != math.Trunc(n) {
		return 0, false
	}
	return int64(n), true
}

// IsMember reports whether text is one JSON value that fits inside an object.
func IsMember(text string) bool {
	parts, ok := split("["+text+"]", '[')
	return ok && len(parts) == 1
}

// split returns the elements of an array, or the names and values of an object
// in turn, as parts of text.
func split(text string, kind jsontext.Kind) (parts []string, ok bool) {
	dec := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	if token, err := dec.ReadToken(); err != nil || token.Kind() != kind {
		return nil, false
	}
	for from := 0; dec.StackDepth() > 0; {
		outer, before := dec.StackDepth() == 1, dec.InputOffset()
		if _, err := dec.ReadToken(); err != nil || dec.StackDepth() > MaxDepth {
			return nil, false
		}
		if outer {
			from = int(before)
		}
		if dec.StackDepth() == 1 {
			parts = append(parts, strings.TrimLeft(text[from:dec.InputOffset()], ",: \t\r\n"))
		}
	}
	_, err := dec.ReadToken()
	return parts, errors.Is(err, io.EOF)
}

// unquote returns the value of a JSON string, and "" for other JSON.
func unquote(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return ""
	}
	value, _ := jsontext.AppendUnquote(nil, []byte(text)) // split has checked it
	return string(value)
}

// EncodeStrings writes the names or entries that values has for the given
// fields, in their order, as a JSON object.
func EncodeStrings(fields []string, values map[string]string) string {
	var members []string
	for _, field := range fields {
		if value := values[field]; value != "" {
			members = append(members, `"`+field+`":"`+strings.ReplaceAll(value, `"`, `\"`)+`"`)
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

// EncodeList writes one or more names as a JSON array.
func EncodeList(names []string) string { return `["` + strings.Join(names, `","`) + `"]` }

// ParseList returns the session ids in a value of ns_workers.
func ParseList(text string) []string {
	var ids []string
	parts := strings.Split(text, `"`)
	for i := 1; i < len(parts)-1; i += 2 {
		ids = append(ids, parts[i])
	}
	return ids
}

// ListFlag names the member of ns_workers which says that a session is on a
// long list or in its queue, so that its heartbeats need not read the list.
// Deleting a flag is always safe.
func ListFlag(field, id string) string { return field + " " + id }
