// Package kind lists the documents that the tool, the vectors and the schemas know by name: the table
// of the wire's kinds, and the service descriptor.
package kind

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/validate"
)

// Names of the kinds that get a treatment of their own.
const (
	Receipt    = "observation-v2-response"
	Descriptor = "service-descriptor"
)

// Kind is one kind of top-level document.
type Kind struct {
	Name string
	Type reflect.Type

	// Open says that unknown members are ignored.
	Open bool

	// Parse reads a document strictly. Its error is a validate.Problems.
	Parse func(data []byte) (any, error)

	digest *document.Digest // nil if it has none
}

// All returns every kind: the wire's, then the service descriptor.
func All() []Kind {
	return append(wireKinds(), Kind{
		Name:  Descriptor,
		Type:  reflect.TypeFor[swarmspec.Descriptor](),
		Parse: func(data []byte) (any, error) { return swarmspec.ParseDescriptor(data) },
	})
}

func of[T validate.Document]() Kind {
	k := document.Of[T]()
	return Kind{k.Name, k.Type, k.Open, func(data []byte) (any, error) { return validate.Parse[T](data) }, k.Digest}
}

// Names returns the name of every kind.
func Names() []string {
	var names []string
	for _, k := range All() {
		names = append(names, k.Name)
	}
	return names
}

// Find returns the named kind. Its error lists the kinds.
func Find(name string) (Kind, error) {
	for _, k := range All() {
		if k.Name == name {
			return k, nil
		}
	}
	return Kind{}, fmt.Errorf("unknown kind %.64q; the kinds are:\n  %s", name, strings.Join(Names(), "\n  "))
}

// Problems returns the problems in an error of Parse, as a list that is never nil.
func Problems(err error) validate.Problems {
	found, _ := errors.AsType[validate.Problems](err)
	return append(validate.Problems{}, found...)
}
