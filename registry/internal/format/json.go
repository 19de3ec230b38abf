package format

import (
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Object holds the text of each member of a JSON object. Of two members with
// one name it has the later, as Redis's cjson does.
type Object map[string]string

// ParseObject returns nil unless text is one JSON object within MaxDepth.
func ParseObject(text string) Object {
	object := Object{}
	if !walk(text, '{', func(name, value string) { object[name] = value }) {
		return nil
	}
	return object
}

// Text returns a member that is a string, and "" for any other.
func (o Object) Text(name string) string { return unquote(o[name]) }

// Integer returns a member that is a whole number from 0 to MaxInteger.
func (o Object) Integer(name string) (int64, bool) { return integer(o[name]) }

func integer(text string) (int64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n < 0 || n > MaxInteger || n != math.Trunc(n) {
		return 0, false
	}
	return int64(n), true
}

// IsMember reports whether text is one JSON value that fits inside an object.
func IsMember(text string) bool {
	values := 0
	return walk("["+text+"]", '[', func(_, _ string) { values++ }) && values == 1
}

type reader struct {
	source  strings.Reader
	decoder jsontext.Decoder
}

// readers saves a look-up from making a decoder for each record.
var readers = sync.Pool{New: func() any { return new(reader) }}

// walk visits the members of an object, or the elements of an array, as parts of
// text. It reports whether text is one such value within MaxDepth.
func walk(text string, kind jsontext.Kind, visit func(name, value string)) bool {
	r := readers.Get().(*reader)
	defer readers.Put(r)
	dec := &r.decoder
	r.source.Reset(text)
	dec.Reset(&r.source, jsontext.AllowDuplicateNames(true))
	if token, err := dec.ReadToken(); err != nil || token.Kind() != kind {
		return false
	}
	name := ""
	for dec.StackDepth() > 0 {
		var value string
		if next := dec.PeekKind(); next == '{' || next == '[' || next == '}' || next == ']' {
			from := dec.InputOffset()
			for more := true; more; more = dec.StackDepth() > 1 {
				if _, err := dec.ReadToken(); err != nil || dec.StackDepth() > MaxDepth {
					return false
				}
			}
			value = strings.TrimLeft(text[from:dec.InputOffset()], ",: \t\r\n")
		} else if raw, err := dec.ReadValue(); err == nil {
			value = text[int(dec.InputOffset())-len(raw) : dec.InputOffset()]
		} else {
			return false
		}
		if kind == '{' && name == "" {
			name = value
		} else if dec.StackDepth() > 0 {
			visit(unquote(name), value)
			name = ""
		}
	}
	return strings.Trim(text[dec.InputOffset():], " \t\r\n") == ""
}

// unquote returns the value of a JSON string, and "" for other JSON.
func unquote(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return ""
	}
	if !strings.Contains(text, `\`) {
		return text[1 : len(text)-1]
	}
	value, _ := jsontext.AppendUnquote(nil, []byte(text)) // walk has checked it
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
