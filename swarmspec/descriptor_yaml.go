package swarmspec

import (
	"fmt"
	"regexp"
)

// noOtherKeys is the type of an inline map, into which yaml.v3 decodes each key that a struct lacks. Unlike an
// UnmarshalYAML on the struct, it has no effect on a struct that embeds that one.
type noOtherKeys map[string]unknownValue

// UnmarshalYAML reads nothing. yaml.v3 never calls it; goccy/go-yaml does, with the known keys too.
func (*noOtherKeys) UnmarshalYAML(func(any) error) error { return nil }

type unknownValue struct{}

var yamlLine = regexp.MustCompile(`line \d+`)

// UnmarshalYAML fails. The decoder tells neither the key nor its line, but names the value's line in a type error.
func (*unknownValue) UnmarshalYAML(decode func(any) error) error {
	line := yamlLine.FindString(fmt.Sprint(decode(new(func()))))
	return fmt.Errorf("unknown key before the value on %s: the keys are the JSON names, such as restartPolicy and memorySizeMB", line)
}
