package swarmspec

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

// The directories against which Docker resolves a relative file name.
const (
	secretsDir = "/run/secrets"
	configsDir = "/"
)

// containerPath returns the cleaned, absolute path of a secret's or config's file.
func containerPath(directory, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(directory, name)
}

// placedFile is a secret or a config with its path in the container.
type placedFile struct {
	target string // cleaned and ending in a slash, so that it is a prefix of every path under it
	at     string // the element's path in the descriptor
	order  int    // secrets before configs
}

// checkFiles refuses two files with the same path, and a file under another file. No container would start.
func (c *checker) checkFiles(d *Descriptor) {
	var files []placedFile
	place := func(at, directory, name string, file *FileTarget) {
		nameAt := at // of a bare name
		if file != nil {
			name, nameAt = file.Name, at+".file.name"
			c.checkAccess(at+".file", file)
		}
		if !c.Clean(nameAt) {
			return
		}
		target := containerPath(directory, name)
		if why := whyUnmountable(target); why != "" {
			c.Add(nameAt, wire.RuleFormat, why)
		} else {
			files = append(files, placedFile{target + "/", at, len(files)})
		}
	}
	for i, secret := range d.Secrets {
		place(wire.Index("$.secrets", i), secretsDir, secret.Secret, secret.File)
	}
	for i, config := range d.Configs {
		place(wire.Index("$.configs", i), configsDir, config.Config, config.File)
	}

	slices.SortStableFunc(files, func(a, b placedFile) int { return strings.Compare(a.target, b.target) })
	var outer placedFile
	for i, file := range files {
		switch {
		case i == 0 || !strings.HasPrefix(file.target, outer.target):
			outer = file
		case file.target == files[i-1].target:
			c.inconsistent(file.at, "must not repeat the file of "+files[i-1].at)
		case file.order > outer.order:
			c.inconsistent(file.at, "must not be under the file of "+outer.at)
		default:
			c.inconsistent(outer.at, "must not be a parent directory of the file of "+file.at)
		}
	}
}

// runtimePath matches the paths that collide with the mounts of every container: /dev and /etc themselves,
// anything in a virtual file system, and anything below a mounted file.
var runtimePath = regexp.MustCompile(`^/(dev|etc)$|^/(proc|sys|dev/pts)(/|$)|^/(dev/(null|zero|full|tty|u?random)|etc/(hosts|hostname|resolv\.conf))/`)

// whyUnmountable says why no container starts with a file at a cleaned path, or returns "".
func whyUnmountable(target string) string {
	switch {
	case target == "/":
		return "must not be the container's root"
	case len(target) > 4095, slices.ContainsFunc(strings.Split(target, "/"), func(name string) bool { return len(name) > 255 }):
		return "must fit in a container: write a path of at most 4095 bytes, with at most 255 between slashes"
	case runtimePath.MatchString(target):
		return "must not collide with what Docker mounts in every container: write a file name such as /run/secrets/NAME or /etc/APP/NAME"
	}
	return ""
}

// octalLookalikes maps the common octal modes whose digits are also a valid decimal mode, but a useless one, to what
// was meant. Numbers that are useful as decimals are left out: 420, for example, is the right way to write octal 644.
var octalLookalikes = map[int]int{400: 0o400, 404: 0o404, 440: 0o440, 444: 0o444, 500: 0o500, 505: 0o505}

func (c *checker) checkAccess(at string, file *FileTarget) {
	for _, owner := range [][2]string{{at + ".uid", file.UID}, {at + ".gid", file.GID}} {
		if id, _ := strconv.ParseUint(owner[1], 10, 64); id > math.MaxUint32 && c.Clean(owner[0]) {
			c.Add(owner[0], wire.RuleFormat, "must fit in 32 bits, or it wraps around to another id: write at most 4294967295")
		}
	}
	mode := valueOr(file.Mode, 0)
	if meant, ok := octalLookalikes[mode]; ok && c.Clean(at+".mode") {
		c.Add(at+".mode", wire.RuleRange, fmt.Sprintf("must be decimal, and %d is octal %[1]o: for octal %[1]d, write %d", mode, meant))
	}
}
