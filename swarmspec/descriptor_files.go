package swarmspec

import (
	"path"
	"slices"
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
		}
		if !c.Clean(nameAt) {
			return
		}
		if target := containerPath(directory, name); target == "/" {
			c.Add(nameAt, wire.RuleFormat, "must not be the container's root")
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
