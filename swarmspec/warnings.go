package swarmspec

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Warning is a member of a descriptor that is valid, but almost certainly does not do what was meant.
type Warning struct {
	// Path locates the member, as in $.secrets[0].file.mode.
	Path string `json:"path"`

	// Message says what would happen, and what to write instead. Its wording may change.
	Message string `json:"message"`
}

// String returns "path: message".
func (w Warning) String() string { return w.Path + ": " + w.Message }

// Warnings returns the likely mistakes in a valid descriptor, in the order of its members:
//
//   - a file name that no container can hold
//   - a uid or gid above 2^32 - 1
//   - a file mode typed as octal, such as 400 for 256
//   - a constraint key that no node can match
//   - an empty health command, or more than one string after CMD-SHELL
//
// None of them keeps the descriptor from compiling.
func Warnings(d Descriptor) []Warning {
	var w warnings
	for i, s := range d.Secrets {
		w.file(fmt.Sprintf("$.secrets[%d].file", i), "/run/secrets", s.File)
	}
	for i, c := range d.Configs {
		w.file(fmt.Sprintf("$.configs[%d].file", i), "/", c.File)
	}
	for i, constraint := range valueOr(d.Placement, Placement{}).Constraints {
		w.constraint(fmt.Sprintf("$.placement.constraints[%d]", i), constraint)
	}
	w.healthTest(valueOr(d.Healthcheck, Healthcheck{}).Test)
	return w
}

type warnings []Warning

func (w *warnings) add(at, format string, args ...any) {
	*w = append(*w, Warning{at, fmt.Sprintf(format, args...)})
}

// octalLookalikes lists the usual modes whose octal digits are also a decimal number in range. Each has no
// use as a decimal number. Others are not listed for that reason: 420, for one, is how to write octal 644.
var octalLookalikes = []int{400, 404, 440, 444, 500, 505}

func (w *warnings) file(at, directory string, file *FileTarget) {
	if file == nil {
		return
	}
	if path.IsAbs(file.Name) {
		directory = "/"
	}
	w.fileName(at+".name", path.Join(directory, file.Name))
	w.owner(at+".uid", file.UID)
	w.owner(at+".gid", file.GID)
	if mode := valueOr(file.Mode, 0); slices.Contains(octalLookalikes, mode) {
		meant, _ := strconv.ParseInt(strconv.Itoa(mode), 8, 0) // the list has only octal digits
		w.add(at+".mode", "%d is read as a decimal number, which is octal %[1]o; for octal %[1]d, write %d", mode, meant)
	}
}

// runtimePath matches what the runtime mounts in every container: its folders themselves, anything in its
// virtual file systems, and anything below its files.
var runtimePath = regexp.MustCompile(`^/(dev|etc)$|^/(proc|sys|dev/pts)(/|$)|^/(dev/(null|zero|full|tty|u?random)|etc/(hosts|hostname|resolv\.conf))/`)

func (w *warnings) fileName(at, target string) {
	const longestName, longestPath = 255, 4095 // Linux's, in bytes
	switch {
	case len(target) > longestPath, slices.ContainsFunc(strings.Split(target, "/"), func(name string) bool { return len(name) > longestName }):
		w.add(at, "is too long for a container to start; write a path of at most %d bytes, with at most %d between slashes", longestPath, longestName)
	case runtimePath.MatchString(target):
		w.add(at, "collides with what Docker mounts in every container, so none would start; write a path such as /run/secrets/NAME or /etc/APP/NAME")
	}
}

func (w *warnings) owner(at, id string) {
	if n, err := strconv.ParseUint(id, 10, 64); err == nil && n > math.MaxUint32 {
		w.add(at, "does not fit in 32 bits, and would wrap around to %d; write a number of at most %d", uint32(n), uint32(math.MaxUint32))
	}
}

// knownKey matches the constraint keys that swarmkit evaluates. Any other excludes every node, even with !=.
var knownKey = regexp.MustCompile(`(?i)^(node\.(id|hostname|ip|role|platform\.(os|arch))|(node|engine)\.labels\..+)$`)

func (w *warnings) constraint(at, constraint string) {
	key := strings.TrimSpace(constraint[:max(0, strings.IndexAny(constraint, "=!"))])
	if key == "" || knownKey.MatchString(key) {
		return
	}
	label := key
	if strings.Contains(key, ".") {
		label = "NAME"
	}
	w.add(at, "no node can match the key %.64q; write node.labels.%.64s for a node's label, or one of "+
		"engine.labels.NAME, node.id, node.hostname, node.ip, node.role, node.platform.os and node.platform.arch", key, label)
}

func (w *warnings) healthTest(test []string) {
	const at = "$.healthcheck.test"
	if len(test) < 2 || test[0] == "NONE" {
		return
	}
	if strings.TrimSpace(test[1]) == "" {
		w.add(at+"[1]", `is an empty command, which tests nothing; write a command, or ["NONE"] to turn the check off`)
	}
	if test[0] == "CMD-SHELL" && len(test) > 2 {
		w.add(at+"[2]", "the shell runs only the first string after CMD-SHELL; write the whole command as one string, or use CMD")
	}
}
