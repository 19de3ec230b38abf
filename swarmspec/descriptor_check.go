package swarmspec

import (
	"path"
	"reflect"
	"strings"

	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/swarmspec/internal/imageref"
)

// ParseDescriptor reads a descriptor from JSON as strictly as validate.Parse reads its documents, and
// checks every rule that needs no engine. Its error is always a validate.Problems.
func ParseDescriptor(data []byte) (Descriptor, error) {
	var d Descriptor
	c := checker{wire.Decode(data, &d, wire.Options{})}
	c.checkDescriptor(&d)
	if err := c.err(); err != nil {
		return Descriptor{}, err
	}
	return d, nil
}

// CheckDescriptor validates a Go value by the same rules as [ParseDescriptor].
func CheckDescriptor(d Descriptor) error { return checkValue(&d).err() }

func checkValue(d *Descriptor) *checker {
	c := &checker{wire.Check(d)}
	c.checkDescriptor(d)
	return c
}

// validate.Register covers descriptors, but its package cannot import this one.
func init() {
	document.Extra[reflect.TypeFor[Descriptor]()] = func(pointer any) wire.Report { return checkValue(pointer.(*Descriptor)).Report }
}

// ValidateDescriptor returns the problems of a descriptor, each as "path: message", and none when it is
// valid. It takes a [Descriptor], a pointer to one, JSON in a []byte or a json.RawMessage, or a decoded
// map[string]any. Anything else, nil included, is a problem.
func ValidateDescriptor(descriptor any) []string {
	var d Descriptor
	c := checker{wire.Read(descriptor, &d, wire.Options{})}
	c.checkDescriptor(&d)
	return c.problems().Strings()
}

const (
	imageAt     = "$.image"
	immutableAt = "$.immutableImageReference"
	mutableAt   = "$.mutableImageReference"

	dockerSocket = "/var/run/docker.sock"
)

// checkDescriptor applies the rules that struct tags cannot state. Each skips members that already have a problem.
func (c *checker) checkDescriptor(d *Descriptor) {
	c.checkReferences(d)
	networks := firstPaths{}
	for i, name := range d.Networks {
		if at := wire.Index("$.networks", i); c.Clean(at) {
			c.checkUnique(networks, name, at, "network")
		}
	}
	c.checkFiles(d)
	c.checkPorts(d)
	c.checkMounts(d)
	c.checkConstraints(d.Placement)
	c.checkHealthcheck(d.Healthcheck)
}

func (c *checker) checkReferences(d *Descriptor) {
	if _, ok := imageref.Parse(d.Image); !ok && c.Clean(imageAt) {
		c.Add(imageAt, wire.RuleFormat, "must be an image reference, with the repository in lower case")
	}
	if ref, ok := imageref.Parse(d.ImmutableImageReference); d.ImmutableImageReference != "" && (!ok || ref.Tag != "") && c.Clean(immutableAt) {
		c.Add(immutableAt, wire.RuleFormat, "must be repository@sha256:… without a tag")
	}
	if d.MutableImageReference == "" || !c.Clean(mutableAt) {
		return
	}
	if ref, ok := imageref.Parse(d.MutableImageReference); !ok || ref.Tag == "" {
		c.Add(mutableAt, wire.RuleFormat, "must be repository:tag without a digest")
	}
	if d.ImmutableImageReference != "" {
		c.inconsistent(mutableAt, "must be left out when there is an immutableImageReference")
	}
}

func (c *checker) checkPorts(d *Descriptor) {
	if len(d.Ports) > 0 && d.Mode != nil && d.Mode.Type == ModeTypeGlobalJob && c.Clean("$.mode.type") {
		c.inconsistent("$.ports", "must be empty on a global job")
	}
	taken := firstPaths{}
	for i, port := range d.Ports {
		if at := wire.Index("$.ports", i); c.Clean(at) {
			published, _, protocol := splitPort(port)
			c.checkUnique(taken, published+"/"+protocol, at, "published port and protocol")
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

func (c *checker) checkMounts(d *Descriptor) {
	if d.Resources == nil {
		return
	}
	targets := firstPaths{}
	if valueOr(d.AccessHostDockerSock, false) {
		targets[dockerSocket] = "$.accessHostDockerSock"
	}
	for i, mount := range d.Resources.VolumeMounts {
		at := wire.Index("$.resources.volumeMounts", i)
		switch target := path.Clean(mount.ContainerFSPath); {
		case !c.Clean(at + ".containerFsPath"):
		case target == "/":
			c.Add(at+".containerFsPath", wire.RuleFormat, "must not be the container's root")
		default:
			c.checkUnique(targets, target, at, "container path")
		}
	}
}

func valueOr[T any](optional *T, fallback T) T {
	if optional == nil {
		return fallback
	}
	return *optional
}
