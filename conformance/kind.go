package conformance

import (
	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/conformance/internal/schema"
	"github.com/swarmpact/swarmpact/contract"
)

// Kind is one kind of document, such as "target-set". Get one from [Kinds] or [FindKind].
type Kind struct{ kind kind.Kind }

// Kinds returns every kind: the wire messages, and then the service descriptor.
func Kinds() []Kind {
	var kinds []Kind
	for _, k := range kind.All() {
		kinds = append(kinds, Kind{k})
	}
	return kinds
}

// FindKind returns the kind with the given name. The error for an unknown name lists the known ones.
func FindKind(name string) (Kind, error) {
	k, err := kind.Find(name)
	return Kind{k}, err
}

// Name returns the name that the vectors, the schemas and the swarmpact command use.
func (k Kind) Name() string { return k.kind.Name }

// Parse decodes and validates a document. The value has the kind's Go type, such as [contract.TargetSet].
// Any error is a [github.com/swarmpact/swarmpact/validate.Problems]. When you know the kind at compile time,
// use [github.com/swarmpact/swarmpact/validate.Parse].
func (k Kind) Parse(data []byte) (any, error) { return k.kind.Parse(data) }

// HasDigest reports whether documents of this kind have a digest.
func (k Kind) HasDigest() bool { return k.kind.HasDigest() == nil }

// Digest parses a document, and returns the bytes that are hashed and their digest. The document must be
// valid, except that the digest member of a snapshot or a target set may hold any string. So Digest can
// compute the value for that member. It returns an error for a kind without a digest.
func (k Kind) Digest(data []byte) (input []byte, sum contract.Digest, err error) {
	return k.kind.Digest(data)
}

// Schema returns the kind's JSON Schema (2020-12).
func (k Kind) Schema() []byte { return schema.For(k.kind) }
