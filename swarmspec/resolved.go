package swarmspec

import (
	"regexp"

	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// Resolved is what an engine knows by the names in a descriptor. Package engine looks it up.
type Resolved struct {
	// Image describes the descriptor's image.
	Image ResolvedImage `json:"image"`

	// Networks maps the names of networks to their ids.
	Networks map[string]string `json:"networks,omitempty"`

	// Secrets maps the names of secrets to their ids.
	Secrets map[string]string `json:"secrets,omitempty"`

	// Configs maps the names of configs to their ids.
	Configs map[string]string `json:"configs,omitempty"`
}

// ResolvedImage is the evidence of what an image is called.
type ResolvedImage struct {
	// RepoTags lists its repository:tag names, as an inspection of the image gives them.
	RepoTags []string `json:"repoTags,omitempty"`

	// RepoDigests lists its repository@sha256:… names, likewise.
	RepoDigests []string `json:"repoDigests,omitempty"`

	// PulledReference is the reference that it was pulled by, or empty if it was only found.
	PulledReference string `json:"pulledReference,omitempty"`
}

var imageID = regexp.MustCompile(`^sha256:[0-9a-f]{12,64}$`)

// referenceFor returns the reference to run for a descriptor's member image, or "" if this is another image.
// A tag or a digest is never replaced. Only an image id or a bare name falls back to the first tag.
func (image ResolvedImage) referenceFor(name string) string {
	switch ref, ok := imageref.Parse(name); {
	case !ok:
		return ""
	case ref.Among(image.RepoTags), ref.Digest != "" && ref.Among(image.RepoDigests):
		return name
	case ref.Digest != "", ref.Tag != "" && !imageID.MatchString(name):
		return ""
	}
	for _, tag := range image.RepoTags {
		if _, ok := imageref.Parse(tag); ok { // some engines list "<none>:<none>"
			return tag
		}
	}
	return ""
}

// names adds a problem for each name of d that r lacks.
func (f *findings) names(d *Descriptor, r *Resolved) {
	f.image(d, r.Image)
	networks, named := firsts{}, map[string]bool{}
	for i, name := range d.Networks {
		switch at := wire.Index("$.networks", i); {
		case !f.Clean(at) || named[name]: // that has been reported
		case r.Networks[name] == "":
			f.inconsistent(at, "must name a network of the swarm")
		default:
			f.once(networks, r.Networks[name], at, "network")
		}
		named[name] = true
	}
	for i, s := range d.Secrets {
		if at := wire.Index("$.secrets", i); r.Secrets[s.Secret] == "" && f.Clean(at+".secret") {
			f.inconsistent(at, "must name a secret of the swarm")
		}
	}
	for i, c := range d.Configs {
		if at := wire.Index("$.configs", i); r.Configs[c.Config] == "" && f.Clean(at+".config") {
			f.inconsistent(at, "must name a config of the swarm")
		}
	}
}

func (f *findings) image(d *Descriptor, image ResolvedImage) {
	switch {
	case !f.Clean(immutableAt), d.ImmutableImageReference == "" && !f.Clean(mutableAt): // the one that counts is malformed
	case d.ImmutableImageReference != "":
		if ref, ok := imageref.Parse(d.ImmutableImageReference); ok && !ref.Among(image.RepoDigests) {
			f.inconsistent(immutableAt, "must be one of the image's digests; pull the image by it")
		}
	case d.MutableImageReference != "":
		if ref, ok := imageref.Parse(d.MutableImageReference); ok && !ref.Is(image.PulledReference) {
			f.inconsistent(mutableAt, "must be the reference that the image was pulled by")
		}
	default:
		if _, ok := imageref.Parse(d.Image); ok && f.Clean(imageAt) && image.referenceFor(d.Image) == "" {
			f.inconsistent(imageAt, "must be a tag or a digest of the image, or the id or bare name of an image that has a tag; pull the image by it")
		}
	}
}
