package engine

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// Credentials is a login to a registry: a user name and a password, or an identity token.
type Credentials struct {
	// Username names the account.
	Username string

	// Password is its password or access token.
	Password contract.Secret

	// IdentityToken is a refresh token, for registries that give one.
	IdentityToken contract.Secret
}

// LogValue returns only the user name.
func (c Credentials) LogValue() slog.Value {
	return slog.GroupValue(slog.String("username", c.Username))
}

// Image is an image that the engine has pulled.
type Image struct {
	// DigestReference is the repository@sha256:… that the registry served. Use it as a descriptor's
	// ImmutableImageReference, and for [Engine.Pin].
	DigestReference string

	// Evidence lists the image's tags and digests. A descriptor's image references are checked against it.
	Evidence swarmspec.ResolvedImage
}

// Pull has the engine pull an image by tag or by digest, and returns the names of what it pulled. Other
// nodes pull the image when they get a task.
func (e *Engine) Pull(ctx context.Context, reference string) (Image, error) {
	ref, ok := imageref.Parse(reference)
	if !ok {
		return Image{}, invalid("the image to pull must be repository[:tag] or repository@sha256:…, with the repository in lower case")
	}
	if err := e.negotiate(ctx); err != nil {
		return Image{}, err
	}
	served, err := e.pull(ctx, ref)
	if err != nil {
		return Image{}, wrapError("pull "+reference, err)
	}
	evidence, err := e.inspectImage(ctx, reference)
	if err != nil {
		return Image{}, err
	}
	evidence.PulledReference = reference
	for _, listed := range evidence.RepoDigests {
		if got, _ := imageref.Parse(listed); got.Repository == ref.Repository && (served == "" || got.Digest == served) {
			return Image{DigestReference: listed, Evidence: evidence}, nil
		}
	}
	return Image{}, fmt.Errorf("pull %s: %w: the engine's image of that name is not the one that was pulled", reference, ErrConflict)
}

// pull returns the digest that was asked for, else the one that the engine reports, else "".
func (e *Engine) pull(ctx context.Context, ref imageref.Ref) (string, error) {
	auth, err := e.registryAuth(ctx, ref.String())
	if err != nil {
		return "", err
	}
	progress, err := e.docker().ImagePull(ctx, ref.String(), client.ImagePullOptions{RegistryAuth: auth})
	if err != nil {
		return "", err
	}
	defer progress.Close()
	served := ref.Digest
	for message, err := range progress.JSONMessages(ctx) {
		if err != nil {
			return "", err
		}
		if message.Error != nil { // a pull that fails midway has been answered with HTTP 200
			return "", message.Error
		}
		if digest, ok := strings.CutPrefix(message.Status, "Digest: "); ok && served == "" {
			served = digest
		}
	}
	return served, nil
}

var imageID = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// inspectImage asks by the normal form of a valid reference, which Docker cannot mistake for a prefix of an id.
func (e *Engine) inspectImage(ctx context.Context, reference string) (swarmspec.ResolvedImage, error) {
	if ref, _ := imageref.Parse(reference); !imageID.MatchString(reference) {
		reference = ref.String()
	}
	var image struct{ RepoTags, RepoDigests []string }
	_, err := e.get(ctx, "inspect the image "+reference, &image, "/images/"+reference+"/json", nil)
	return swarmspec.ResolvedImage{RepoTags: image.RepoTags, RepoDigests: image.RepoDigests}, err
}

// registryAuth returns the X-Registry-Auth header for a valid reference's registry, or "".
func (e *Engine) registryAuth(ctx context.Context, reference string) (string, error) {
	if e.cfg.Credentials == nil {
		return "", nil
	}
	ref, _ := imageref.Parse(reference)
	login, err := e.cfg.Credentials(ctx, ref.Registry)
	if err != nil {
		return "", fmt.Errorf("get the credentials for %s: %w", ref.Registry, err)
	}
	auth := registry.AuthConfig{Username: login.Username, Password: login.Password.Reveal(), IdentityToken: login.IdentityToken.Reveal()}
	if auth == (registry.AuthConfig{}) {
		return "", nil
	}
	if auth.ServerAddress = ref.Registry; ref.Registry == "docker.io" {
		auth.ServerAddress = "https://index.docker.io/v1/" // the name by which engines know that registry's logins
	}
	return authconfig.Encode(auth)
}
