package wire

import (
	"reflect"
	"strconv"
)

// memberSet holds members of one object, by index.
type memberSet uint64

func (s memberSet) has(i int) bool { return s&(1<<(i&63)) != 0 }
func (s *memberSet) add(i int)     { *s |= 1 << i }

// variantState is a member's relation to the variant of its object.
type variantState uint8

const (
	belongs   variantState = iota
	foreign                // it is another variant's
	undecided              // a discriminator is missing or wrong
)

// variantState places m in the struct v, whose valid members are those that are present and satisfy their rule.
// For a foreign member it also returns the condition that fails.
func (m *Member) variantState(v reflect.Value, valid memberSet) (variantState, Condition) {
	for _, c := range m.When {
		if !valid.has(c.Member) {
			return undecided, c
		}
		field := v.Field(c.Member)
		if field.Kind() == reflect.Bool && strconv.FormatBool(field.Bool()) != c.Value ||
			field.Kind() == reflect.String && field.String() != c.Value {
			return foreign, c
		}
	}
	return belongs, Condition{}
}

// onlyWhen is the message for a member of s that is foreign because c fails.
func (s *Shape) onlyWhen(c Condition) string {
	discriminator, value := s.Members[c.Member], c.Value
	if discriminator.Shape.Kind == String {
		value = strconv.Quote(value)
	}
	return "must be left out unless " + discriminator.Name + " is " + value
}
