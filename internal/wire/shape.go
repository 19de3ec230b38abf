package wire

import (
	"reflect"
	"regexp"
	"sync"
)

// Kind is the JSON form of a Go type.
type Kind uint8

// The kinds. A map is an object with free names.
const (
	String Kind = iota
	Integer
	Number
	Boolean
	Object
	Map
	Array
)

// Shape is what one JSON value must look like. Shapes are shared: do not change them.
type Shape struct {
	Kind Kind
	Name string // of an Object's Go type

	Type    reflect.Type // the Go type, without its pointer
	Pointer bool         // the Go value is a pointer to Type
	Secret  bool         // the String is a contract.WireSecret

	Format   *Format        // of a String that is not an enum
	Pattern  *regexp.Regexp // a further demand on a String
	Enum     []string       // the values of a String that is an enum
	Min, Max int64          // the bounds of an Integer; Min is also an Array's least length
	Constant bool           // the Integer must be Min

	Members []Member // of an Object
	Bare    bool     // the Object may be written as its first member alone
	Elem    *Shape   // of an Array or a Map

	tag       string             // what the validator runs
	rule      Rule               // the problem when the tag fails
	must      string             // its message
	mustMatch string             // the message when the pattern does
	hint      func(int64) string // more for the message about an Integer
}

// Member is one declared member of an object. Its index is that of its struct field.
type Member struct {
	Name      string
	Field     string // the Go name
	Shape     *Shape
	Optional  bool
	OmitEmpty bool        // it is optional by omitempty, not omitzero
	When      []Condition // all must hold for the member to belong to the object
}

// Condition says that an object's discriminator has a value.
type Condition struct {
	Member int    // the discriminator's index
	Value  string // "true" or "false" for a Boolean
}

var shapes sync.Map // reflect.Type → *Shape

// ShapeOf returns the plan of a struct type. It panics on a field that has no rule or no JSON form,
// which is a mistake in this module and not in anyone's input.
func ShapeOf(t reflect.Type) *Shape {
	known, ok := shapes.Load(t)
	if !ok {
		known, _ = shapes.LoadOrStore(t, plan(t, nil, ""))
	}
	return known.(*Shape)
}

// wrongType is the message for a value of another JSON type.
func (s *Shape) wrongType() string {
	if s.Bare {
		return "must be a string or an object"
	}
	return [...]string{
		String:  "must be a string",
		Integer: "must be an integer",
		Number:  "must be a number",
		Boolean: "must be true or false",
		Object:  "must be an object",
		Map:     "must be an object",
		Array:   "must be an array",
	}[s.Kind]
}
