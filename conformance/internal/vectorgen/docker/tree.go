package docker

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact"
)

// Documents are held as decoded JSON, so that none of the library's types has a say in them. A mistake in
// a table panics.
type (
	object = map[string]any
	array  = []any
)

func parse(text string) any {
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		panic(fmt.Sprintf("%v in %s", err, text))
	}
	return value
}

func text(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSpace(out.String())
}

func capture(name string) any {
	data, err := fs.ReadFile(swarmpact.Testdata(), "captures/"+name+".json")
	if err != nil {
		panic(err)
	}
	return parse(string(data))
}

// at returns the value at a path such as "Spec.Mounts.0", or nil.
func at(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		if list, ok := value.(array); ok {
			value = list[index(step)]
		} else {
			members, _ := value.(object)
			value = members[step]
		}
	}
	return value
}

func index(step string) int {
	i, err := strconv.Atoi(step)
	if err != nil {
		panic(err)
	}
	return i
}

// edited returns a copy of value after edits. "path=JSON" sets a member or an element, or appends one
// just past the end, and a path alone deletes a member. A step "*" stands for every element.
func edited(value any, edits ...string) any {
	value = parse(text(value))
	for _, edit := range edits {
		path, replacement, _ := strings.Cut(edit, "=")
		value = set(value, strings.Split(path, "."), replacement)
	}
	return value
}

func set(value any, path []string, replacement string) any {
	if len(path) == 0 {
		return parse(replacement)
	}
	step, rest := path[0], path[1:]
	if list, ok := value.(array); ok {
		if step == strconv.Itoa(len(list)) {
			list = append(list, nil)
		}
		for i := range list {
			if step == "*" || i == index(step) {
				list[i] = set(list[i], rest, replacement)
			}
		}
		return list
	}
	members, _ := value.(object)
	switch {
	case replacement == "" && len(rest) == 0:
		delete(members, step)
	case members == nil && replacement != "":
		return object{step: set(nil, rest, replacement)}
	case members[step] != nil || replacement != "":
		members[step] = set(members[step], rest, replacement)
	}
	return value
}

// fullID returns the one id among a listing's members of that name which starts with prefix.
func fullID(listing any, member, prefix string) string {
	i := slices.IndexFunc(listing.(array), func(entry any) bool {
		id, _ := at(entry, member).(string)
		return strings.HasPrefix(id, prefix)
	})
	return at(listing.(array)[i], member).(string)
}

// of is short for a list of strings in a table.
func of(list ...string) []string { return list }

var anError = object{"error": "any text"}

// verdict returns the problems of "rule path", or none for "".
func verdict(problem string) object {
	problems := array{}
	for one := range strings.SplitSeq(problem, ", ") {
		if rule, path, ok := strings.Cut(one, " "); ok {
			problems = append(problems, object{"path": path, "rule": rule})
		}
	}
	return object{"problems": problems}
}
