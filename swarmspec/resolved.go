package swarmspec

import (
	"regexp"

	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// Resolved holds the result of looking up a descriptor's image, networks, secrets and configs on an engine.
// Package engine's Resolve method fills it in.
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

// ResolvedImage lists the names that an image has on an engine.
type ResolvedImage struct {
	// RepoTags lists its repository:tag names, as an inspection of the image gives them.
	RepoTags []string `json:"repoTags,omitempty"`

	// RepoDigests lists its repository@sha256:… names, from the same inspection.
	RepoDigests []string `json:"repoDigests,omitempty"`

	// PulledReference is the reference that it was pulled by, or empty if it was only inspected.
	PulledReference string `json:"pulledReference,omitempty"`
}

var imageID = regexp.MustCompile(`^sha256:[0-9a-f]{12,64}$`)

// referenceFor returns the reference to run for a descriptor's Image, or "" if that names another image.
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

// checkNames adds a problem for each name in d that is missing from r.
func (c *checker) checkNames(d *Descriptor, r *Resolved) {
	c.checkImage(d, r.Image)
	networks, named := firstPaths{}, map[string]bool{}
	for i, name := range d.Networks {
		switch at := wire.Index("$.networks", i); {
		case !c.Clean(at) || named[name]: // already reported
		case r.Networks[name] == "":
			c.inconsistent(at, "must name a network of the swarm")
		default:
			c.checkUnique(networks, r.Networks[name], at, "network")
		}
		named[name] = true
	}
	for i, secret := range d.Secrets {
		if at := wire.Index("$.secrets", i); r.Secrets[secret.Secret] == "" && c.Clean(at+".secret") {
			c.inconsistent(at, "must name a secret of the swarm")
		}
	}
	for i, config := range d.Configs {
		if at := wire.Index("$.configs", i); r.Configs[config.Config] == "" && c.Clean(at+".config") {
			c.inconsistent(at, "must name a config of the swarm")
		}
	}
}

func (c *checker) checkImage(d *Descriptor, image ResolvedImage) {
	switch {
	case !c.Clean(immutableAt), d.ImmutableImageReference == "" && !c.Clean(mutableAt): // the reference that takes precedence is malformed
	case d.ImmutableImageReference != "":
		if ref, ok := imageref.Parse(d.ImmutableImageReference); ok && !ref.Among(image.RepoDigests) {
			c.inconsistent(immutableAt, "must be one of the image's digests; pull the image by this digest first")
		}
	case d.MutableImageReference != "":
		if ref, ok := imageref.Parse(d.MutableImageReference); ok && !ref.Is(image.PulledReference) {
			c.inconsistent(mutableAt, "must be the reference that the image was pulled by")
		}
	default:
		if _, ok := imageref.Parse(d.Image); ok && c.Clean(imageAt) && image.referenceFor(d.Image) == "" {
			c.inconsistent(imageAt, "must be a tag or a digest of the image, or the id or bare name of an image that has a tag; pull the image by this name first")
		}
	}
}
