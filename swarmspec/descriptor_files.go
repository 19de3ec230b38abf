package swarmspec

import (
	"path"
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/internal/wire"
)

// placedFile is a secret or a config at its place in the container.
type placedFile struct {
	target string // cleaned, with a slash after it, so that what lies under it has it as a prefix
	at     string // the element's path in the descriptor
	order  int    // secrets before configs
}

// files refuses two files at one place, and a file under another, with which no container starts.
func (f *findings) files(d *Descriptor) {
	var files []placedFile
	place := func(at, directory, name string, file *FileTarget) {
		nameAt := at // of a bare name
		if file != nil {
			name, nameAt = file.Name, at+".file.name"
		}
		if !f.Clean(nameAt) {
			return
		}
		if !path.IsAbs(name) {
			name = directory + name
		}
		if target := path.Clean(name); target == "/" {
			f.Add(nameAt, wire.RuleFormat, "must not be the container's root")
		} else {
			files = append(files, placedFile{target + "/", at, len(files)})
		}
	}
	for i, s := range d.Secrets {
		place(wire.Index("$.secrets", i), "/run/secrets/", s.Secret, s.File)
	}
	for i, c := range d.Configs {
		place(wire.Index("$.configs", i), "/", c.Config, c.File)
	}

	slices.SortStableFunc(files, func(a, b placedFile) int { return strings.Compare(a.target, b.target) })
	var outer placedFile
	for i, file := range files {
		switch {
		case i == 0 || !strings.HasPrefix(file.target, outer.target):
			outer = file
		case file.target == files[i-1].target:
			f.inconsistent(file.at, "must not repeat the file of "+files[i-1].at)
		case file.order > outer.order:
			f.inconsistent(file.at, "must not lie under the file of "+outer.at)
		default:
			f.inconsistent(outer.at, "must not be a folder above the file of "+file.at)
		}
	}
}
