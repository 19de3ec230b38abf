// Package imageref parses and compares image references.
package imageref

import (
	_ "crypto/sha256" // reference accepts only the digests whose hash is linked in
	"slices"
	"strings"

	"github.com/distribution/reference"
)

// Ref is a valid image reference. Tag and Digest are empty where it does not spell them.
type Ref struct {
	Registry   string // "docker.io" where none is named
	Repository string // with the registry
	Tag        string
	Digest     string
}

// Parse reads a reference. Its digest, if it has one, must be a SHA-256.
func Parse(s string) (Ref, bool) {
	named, err := reference.ParseNormalizedNamed(s)
	if err != nil {
		return Ref{}, false
	}
	ref := Ref{Registry: reference.Domain(named), Repository: named.Name()}
	if tagged, ok := named.(reference.Tagged); ok {
		ref.Tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		if ref.Digest = digested.Digest().String(); !strings.HasPrefix(ref.Digest, "sha256:") {
			return Ref{}, false
		}
	}
	return ref, true
}

// String returns the normal form: a bare name gains ":latest", and a tag beside a digest is dropped.
func (r Ref) String() string {
	switch {
	case r.Digest != "":
		return r.Repository + "@" + r.Digest
	case r.Tag != "":
		return r.Repository + ":" + r.Tag
	}
	return r.Repository + ":latest"
}

// Is reports whether s is a valid reference with r's normal form.
func (r Ref) Is(s string) bool {
	other, ok := Parse(s)
	return ok && other.String() == r.String()
}

// Among reports whether one of list has r's normal form.
func (r Ref) Among(list []string) bool { return slices.ContainsFunc(list, r.Is) }
