package vector

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

// Unsupported reports whether a reply is {"unsupported": true}.
func Unsupported(reply []byte) bool {
	var r map[string]any
	return json.Unmarshal(reply, &r) == nil && r["unsupported"] == true
}

// Judge returns how a reply departs from the vector's expectation, one line for each place. The reply
// passes when there are none.
//
// Member order and the spelling of numbers do not count, nor does the wording of an error or of reasons.
// Expected problems must be among the reply's by path and rule; where none is expected there must be none.
func (v Vector) Judge(reply []byte) []string {
	var want, got any
	if err := json.Unmarshal(v.Expect, &want); err != nil {
		return []string{"the vector's expectation is not JSON: " + err.Error()}
	}
	if err := json.Unmarshal(reply, &got); err != nil {
		return []string{"the reply is not JSON: " + err.Error()}
	}
	return compareReply("reply", want, got)
}

// compareReply compares a reply, or one result of an exchange.
func compareReply(at string, want, got any) []string {
	expected, _ := want.(map[string]any)
	answered, ok := got.(map[string]any)
	_, wantsError := expected["error"]
	if _, isError := answered["error"]; !ok || wantsError != isError {
		return differ(at, want, got)
	}
	var lines []string
	for _, name := range namesOf(expected, answered) {
		at, want, got := wire.Child(at, name), member(expected, name), member(answered, name)
		switch {
		case want == absent{} || got == absent{}:
			lines = append(lines, differ(at, want, got)...)
		case name == "error" || name == "reasons":
			if reflect.TypeOf(want) != reflect.TypeOf(got) {
				lines = append(lines, differ(at, want, got)...)
			}
		case name == "problems":
			lines = append(lines, compareProblems(at, want, got)...)
		case name == "results":
			lines = append(lines, compareList(at, want, got, compareReply)...)
		case name == "spec":
			lines = append(lines, compare(at, normalSpec(want), normalSpec(got))...)
		default:
			lines = append(lines, compare(at, want, got)...)
		}
	}
	return lines
}

func compareProblems(at string, want, got any) []string {
	list, ok := got.([]any)
	if !ok {
		return differ(at, want, got)
	}
	expected, found := problemNames(want.([]any)), problemNames(list)
	missing := slices.ContainsFunc(expected, func(p string) bool { return !slices.Contains(found, p) })
	if !missing && (len(expected) > 0 || len(found) == 0) {
		return nil
	}
	spell := func(problems []string) string {
		if len(problems) == 0 {
			return "none"
		}
		return cut(strings.Join(problems, ", "), 0)
	}
	return []string{fmt.Sprintf("%s\n  want %s\n  got  %s", at, spell(expected), spell(found))}
}

func problemNames(list []any) []string {
	var names []string
	for _, entry := range list {
		problem, _ := entry.(map[string]any)
		names = append(names, fmt.Sprintf("%v at %v", problem["rule"], problem["path"]))
	}
	return names
}

func compare(at string, want, got any) []string {
	expected, wantsObject := want.(map[string]any)
	if answered, isObject := got.(map[string]any); wantsObject && isObject {
		var lines []string
		for _, name := range namesOf(expected, answered) {
			lines = append(lines, compare(wire.Child(at, name), member(expected, name), member(answered, name))...)
		}
		return lines
	}
	if _, wantsList := want.([]any); wantsList {
		return compareList(at, want, got, compare)
	}
	if reflect.DeepEqual(want, got) {
		return nil
	}
	return differ(at, want, got)
}

func compareList(at string, want, got any, each func(at string, want, got any) []string) []string {
	expected, _ := want.([]any)
	answered, ok := got.([]any)
	if !ok || len(expected) != len(answered) {
		return differ(at, want, got)
	}
	var lines []string
	for i := range expected {
		lines = append(lines, each(wire.Index(at, i), expected[i], answered[i])...)
	}
	return lines
}

// absent stands for a member that one side does not have.
type absent struct{}

func member(object map[string]any, name string) any {
	if value, ok := object[name]; ok {
		return value
	}
	return absent{}
}

func namesOf(a, b map[string]any) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

// differ shows two values, from shortly before the place where they part when they are long.
func differ(at string, want, got any) []string {
	spell := func(value any) string {
		if value == (absent{}) {
			return "nothing"
		}
		return string(mustMarshal(value))
	}
	a, b := spell(want), spell(got)
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	return []string{fmt.Sprintf("%s\n  want %s\n  got  %s", at, cut(a, common), cut(b, common))}
}

// cut shortens text to the part around the offset.
func cut(text string, offset int) string {
	const before, length = 60, 240
	if offset > length-before {
		text = "…" + strings.ToValidUTF8(text[offset-before:], "")
	}
	if len(text) > length {
		text = strings.ToValidUTF8(text[:length], "") + "…"
	}
	return text
}
