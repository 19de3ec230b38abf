package wrongports

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/adapter"
	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// port is an adapter in this process. Each is the right one with one mistake added.
type port func(request) []byte

type request struct {
	Op       string  `json:"op"`
	Kind     string  `json:"kind,omitempty"`
	Document *string `json:"document,omitempty"`
	Bytes    []byte  `json:"documentBase64,omitempty"`
	Request  *string `json:"request,omitempty"`
	Now      int64   `json:"now"`
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func right(r request) []byte { return adapter.Answer(encode(r)) }

func problemsIn(reply []byte) []problem {
	var r struct{ Problems []problem }
	if err := json.Unmarshal(reply, &r); err != nil {
		panic(err)
	}
	return r.Problems
}

func decode(text string) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(text, "\ufeff")))
	decoder.UseNumber()
	ok = decoder.Decode(&value) == nil
	return value, ok
}

// judging takes the member rules from n, and the JSON rules and those across members from the library.
func judging(n naive) port {
	return func(r request) []byte {
		reply := right(r)
		k, err := kind.Find(r.Kind)
		if r.Op != "validate" || r.Document == nil || err != nil || k.Name == kind.Descriptor {
			return reply
		}
		document, ok := decode(*r.Document)
		if !ok {
			return reply
		}
		exact := naive{}.check(wire.ShapeOf(k.Type), k.Open, *r.Document, document)
		own := n.check(wire.ShapeOf(k.Type), k.Open, *r.Document, document)
		if problems := problemsIn(reply); problems != nil {
			problems = slices.DeleteFunc(problems, func(p problem) bool { return slices.Contains(exact, p) })
			return encode(object{"problems": append(problems, own...)})
		}
		return reply
	}
}

// reading changes the document's text before the library sees it.
func reading(change func(string) string) port {
	return func(r request) []byte {
		if r.Document != nil {
			r.Bytes = []byte(*r.Document)
		}
		if r.Document, r.Bytes = nil, []byte(change(string(r.Bytes))); len(r.Bytes) == 0 {
			r.Document = new("")
		}
		return right(r)
	}
}

// lastDuplicateWins leaves alone any text that encoding/json would repair in another way too.
func lastDuplicateWins(text string) string {
	if value, ok := decode(text); ok && json.Valid([]byte(text)) && !strings.Contains(text, `\u`) && !strings.Contains(text, "\ufffd") &&
		!strings.Contains(string(encode(value)), "\ufffd") {
		return string(encode(value))
	}
	return text
}

func firstValueOnly(text string) string {
	var first json.RawMessage
	if json.NewDecoder(strings.NewReader(text)).Decode(&first) == nil {
		return string(first)
	}
	return text
}

func replacing(pattern, with string) func(string) string {
	re := regexp.MustCompile(pattern)
	return func(text string) string { return re.ReplaceAllString(text, with) }
}

// hashing changes the digest input. It keeps the right input in its reply, so only the digest shows it.
func hashing(change func(input string) string) port {
	return func(r request) []byte {
		reply := right(r)
		var sealed struct{ Input string }
		if json.Unmarshal(reply, &sealed) != nil || sealed.Input == "" {
			return reply
		}
		return encode(object{"input": sealed.Input, "digest": fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(change(sealed.Input))))})
	}
}

func htmlEscaped(input string) string {
	var out bytes.Buffer
	json.HTMLEscape(&out, []byte(input))
	return out.String()
}

// forgetting drops the problems whose "path rule" matches.
func forgetting(pattern string) port {
	re := regexp.MustCompile(pattern)
	return func(r request) []byte {
		reply := right(r)
		if problems := problemsIn(reply); problems != nil {
			return encode(object{"problems": slices.DeleteFunc(problems, func(p problem) bool { return re.MatchString(p.Path + " " + p.Rule) })})
		}
		return reply
	}
}

// freshWithin moves the two ends of the window in which a set is fresh.
func freshWithin(start, end int64) port {
	return func(r request) []byte {
		var set struct{ AcceptedAt, FreshUntil int64 }
		if r.Op != "fresh" || json.Unmarshal([]byte(*r.Document), &set) != nil {
			return right(r)
		}
		inside := set.AcceptedAt-30000+start <= r.Now && r.Now < set.FreshUntil+end
		r.Now = set.AcceptedAt
		return encode(object{"fresh": inside && string(right(r)) == `{"fresh":true}`})
	}
}
