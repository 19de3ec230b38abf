package wrongports

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/internal/wire"
)

type (
	object  = map[string]any
	problem struct {
		Path string `json:"path"`
		Rule string `json:"rule"`
	}
)

// naive applies the member rules to decoded JSON in the plainest way. Each field is a mistake to make.
type naive struct {
	bound string // the one bound to move
	by    int64

	length           func(string) int // in place of counting code points
	dollarBeforeLF   bool             // $ matches before a final line break
	foldNames        bool
	foldEnums        bool
	nullIsAbsent     bool
	emptyIsAbsent    bool
	integersBySyntax bool // 1.0 is no integer
	truncate         bool // 1.5 is 1
	allOpen          bool
	allClosed        bool
	anyVariant       bool // another variant's members are let through

	problems []problem
}

func utf16Length(s string) int { return len(utf16.Encode([]rune(s))) }
func byteLength(s string) int  { return len(s) }

func (n *naive) limit(name string, value int64) int64 {
	if n.bound == name {
		return value + n.by
	}
	return value
}

func (n *naive) add(path, rule string) { n.problems = append(n.problems, problem{path, rule}) }

func (n naive) check(shape *wire.Shape, open bool, text string, document any) []problem {
	if int64(len(text)) > n.limit("bytes", 16<<20) || n.tooBig(document, 1) {
		return []problem{{"$", "limit"}}
	}
	n.value(shape, "$", document, (open || n.allOpen) && !n.allClosed)
	return n.problems
}

func (n *naive) tooBig(value any, depth int64) bool {
	children, isArray := value.([]any)
	members, isObject := value.(object)
	if isObject {
		children = slices.Collect(maps.Values(members))
	}
	return (isArray || isObject) && depth > n.limit("depth", 64) || int64(len(members)) > n.limit("members", 20000) ||
		slices.ContainsFunc(children, func(child any) bool { return n.tooBig(child, depth+1) })
}

func (n *naive) value(s *wire.Shape, path string, value any, open bool) {
	switch v := value.(type) {
	case string:
		if s.Kind == wire.String {
			n.text(s, path, v)
			return
		}
	case json.Number:
		if s.Kind == wire.Integer || s.Kind == wire.Number {
			n.number(s, path, v)
			return
		}
	case bool:
		if s.Kind == wire.Boolean {
			return
		}
	case []any:
		if s.Kind == wire.Array {
			if int64(len(v)) > n.limit("elements", 20000) {
				n.add(path, "limit")
			}
			for i, element := range v {
				n.value(s.Elem, wire.Index(path, i), element, open)
			}
			return
		}
	case object:
		if s.Kind == wire.Object {
			n.object(s, path, v, open)
			return
		}
	}
	n.add(path, "type")
}

func (n *naive) object(s *wire.Shape, path string, members object, open bool) {
	members = maps.Clone(members)
	for _, m := range s.Members {
		for name, value := range members {
			if n.foldNames && name != m.Name && strings.EqualFold(name, m.Name) {
				members[m.Name] = value
				delete(members, name)
			}
		}
	}
	unknown := maps.Clone(members)
	for _, m := range s.Members {
		value, present := members[m.Name]
		if n.nullIsAbsent && value == nil || n.emptyIsAbsent && m.Optional && value == "" {
			present = false
		}
		belongs := !slices.ContainsFunc(m.When, func(c wire.Condition) bool {
			return fmt.Sprint(members[s.Members[c.Member].Name]) != c.Value
		})
		if belongs || n.anyVariant {
			delete(unknown, m.Name)
		}
		switch {
		case belongs && present:
			n.value(m.Shape, path+"."+m.Name, value, open)
		case belongs && !m.Optional:
			n.add(path+"."+m.Name, "required")
		}
	}
	for name := range unknown {
		if !open {
			n.add(wire.Child(path, name), "unknown-member")
		}
	}
}

var patterns = map[string]*regexp.Regexp{
	"id": regexp.MustCompile(`^[A-Za-z0-9._:-]*$`), "token": regexp.MustCompile(`^[!-~]*$`),
	"name": regexp.MustCompile(`^[^\x00-\x1f\x7f]*$`), "text": regexp.MustCompile(``),
	"platform": regexp.MustCompile(`^[a-z0-9./]*$`), "digest": regexp.MustCompile(`^sha256:[0-9a-f]*$`),
}

var lengths = map[string][2]int64{
	"id": {1, 128}, "token": {1, 4096}, "name": {1, 255}, "text": {0, 65536}, "platform": {1, 32}, "digest": {71, 71},
}

func (n *naive) text(s *wire.Shape, path, text string) {
	if s.Enum != nil {
		if !slices.ContainsFunc(s.Enum, func(e string) bool { return e == text || n.foldEnums && strings.EqualFold(e, text) }) {
			n.add(path, "enum")
		}
		return
	}
	if n.dollarBeforeLF {
		text = strings.TrimSuffix(text, "\n")
	}
	format, parts := s.Format.Name, []string{text}
	ok := patterns[format].MatchString(text)
	if format == "platform" {
		parts = strings.Split(text, "/")
		ok = ok && int64(len(parts)) >= n.limit("parts-min", 2) && int64(len(parts)) <= n.limit("parts-max", 3)
	}
	for _, part := range parts {
		length := int64(utf8.RuneCountInString(part))
		if n.length != nil {
			length = int64(n.length(part))
		}
		ok = ok && length >= n.limit(format+"-min", lengths[format][0]) && length <= n.limit(format+"-max", lengths[format][1])
	}
	if !ok {
		n.add(path, "format")
	}
}

func (n *naive) number(s *wire.Shape, path string, literal json.Number) {
	exact, _ := new(big.Rat).SetString(string(literal)) // ParseFloat misreads over 800 digits
	x, _ := exact.Float64()
	if n.truncate && s.Kind == wire.Integer {
		x = math.Trunc(x)
	}
	least, most := float64(n.limit("amount-min", 0)), math.MaxFloat64
	if s.Kind == wire.Integer {
		name := map[int64]string{0: "count", 1: "sequence"}[s.Min]
		least, most = float64(n.limit(name+"-min", s.Min)), float64(n.limit(name+"-max", s.Max))
	}
	switch {
	case s.Constant:
		if x != float64(s.Min) {
			n.add(path, "enum")
		}
	case s.Kind == wire.Integer && (x != math.Trunc(x) || n.integersBySyntax && strings.ContainsAny(string(literal), ".eE")):
		n.add(path, "type")
	case x < least || x > most:
		n.add(path, "range")
	}
}
