package swarmspec

import (
	"path"
	"reflect"
	"strings"

	"github.com/swarmpact/swarmpact/internal/kind"
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// ParseDescriptor reads a descriptor from JSON as strictly as validate.Parse reads its documents, and
// checks every rule that needs no engine. Its error is always a validate.Problems.
func ParseDescriptor(data []byte) (Descriptor, error) {
	var d Descriptor
	found := findings{wire.Decode(data, &d, wire.Options{})}
	found.descriptor(&d)
	if err := found.err(); err != nil {
		return Descriptor{}, err
	}
	return d, nil
}

// CheckDescriptor validates a Go value by the same rules as [ParseDescriptor].
func CheckDescriptor(d Descriptor) error { return checkDescriptor(&d).err() }

func checkDescriptor(d *Descriptor) *findings {
	found := &findings{wire.Check(d, wire.Options{})}
	found.descriptor(d)
	return found
}

// validate.Register covers descriptors, but its package cannot import this one.
func init() {
	kind.Extra[reflect.TypeFor[Descriptor]()] = func(pointer any) wire.Report { return checkDescriptor(pointer.(*Descriptor)).Report }
}

// ValidateDescriptor returns the problems of a descriptor, each as "path: message", and none when it is
// valid. It takes a [Descriptor], a pointer to one, JSON in a []byte or a json.RawMessage, or a decoded
// map[string]any. Anything else, nil included, is a problem.
func ValidateDescriptor(descriptor any) []string {
	var d Descriptor
	found := findings{wire.Read(descriptor, &d, wire.Options{})}
	found.descriptor(&d)
	return found.problems().Strings()
}

const (
	imageAt     = "$.image"
	immutableAt = "$.immutableImageReference"
	mutableAt   = "$.mutableImageReference"

	dockerSocket = "/var/run/docker.sock"
)

// descriptor adds the rules that tags cannot state. Each looks only at members that were read cleanly.
func (f *findings) descriptor(d *Descriptor) {
	f.references(d)
	networks := firsts{}
	for i, name := range d.Networks {
		if at := wire.Index("$.networks", i); f.Clean(at) {
			f.once(networks, name, at, "network")
		}
	}
	f.files(d)
	f.ports(d)
	f.mounts(d)
	f.healthTest(d.Healthcheck)
}

func (f *findings) references(d *Descriptor) {
	if _, ok := imageref.Parse(d.Image); !ok && f.Clean(imageAt) {
		f.Add(imageAt, wire.RuleFormat, "must be an image reference, with the repository in lower case")
	}
	if ref, ok := imageref.Parse(d.ImmutableImageReference); d.ImmutableImageReference != "" && (!ok || ref.Tag != "") && f.Clean(immutableAt) {
		f.Add(immutableAt, wire.RuleFormat, "must be repository@sha256:… without a tag")
	}
	if d.MutableImageReference == "" || !f.Clean(mutableAt) {
		return
	}
	if ref, ok := imageref.Parse(d.MutableImageReference); !ok || ref.Tag == "" {
		f.Add(mutableAt, wire.RuleFormat, "must be repository:tag without a digest")
	}
	if d.ImmutableImageReference != "" {
		f.inconsistent(mutableAt, "must be left out when there is an immutableImageReference")
	}
}

func (f *findings) ports(d *Descriptor) {
	if len(d.Ports) > 0 && d.Mode != nil && d.Mode.Type == ModeTypeGlobalJob && f.Clean("$.mode.type") {
		f.inconsistent("$.ports", "must be empty on a global job")
	}
	taken := firsts{}
	for i, port := range d.Ports {
		if at := wire.Index("$.ports", i); f.Clean(at) {
			published, _, protocol := splitPort(port)
			f.once(taken, published+"/"+protocol, at, "published port and protocol")
		}
	}
}

func splitPort(port string) (published, target, protocol string) {
	numbers, protocol, named := strings.Cut(port, "/")
	if !named {
		protocol = "tcp"
	}
	published, target, _ = strings.Cut(numbers, ":")
	return published, target, protocol
}

func (f *findings) mounts(d *Descriptor) {
	if d.Resources == nil {
		return
	}
	targets := firsts{}
	if valueOr(d.AccessHostDockerSock, false) {
		targets[dockerSocket] = "$.accessHostDockerSock"
	}
	for i, mount := range d.Resources.VolumeMounts {
		at := wire.Index("$.resources.volumeMounts", i)
		switch target := path.Clean(mount.ContainerFSPath); {
		case !f.Clean(at + ".containerFsPath"):
		case target == "/":
			f.Add(at+".containerFsPath", wire.RuleFormat, "must not be the container's root")
		default:
			f.once(targets, target, at, "container path")
		}
	}
}

func (f *findings) healthTest(check *Healthcheck) {
	const at = "$.healthcheck.test"
	if check == nil || len(check.Test) == 0 || !f.Clean(at+"[0]") {
		return
	}
	switch check.Test[0] {
	case "NONE":
	case "CMD", "CMD-SHELL":
		if len(check.Test) == 1 {
			f.Add(at, wire.RuleRange, "must have a command after CMD or CMD-SHELL")
		}
	default:
		f.Add(at+"[0]", wire.RuleFormat, `must be "NONE", "CMD" or "CMD-SHELL"`)
	}
}

func valueOr[T any](optional *T, fallback T) T {
	if optional == nil {
		return fallback
	}
	return *optional
}
