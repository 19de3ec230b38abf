package swarmspec

import (
	"fmt"
	"math"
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
		w.checkFile(fmt.Sprintf("$.secrets[%d]", i), secretsDir, s.Secret, s.File)
	}
	for i, c := range d.Configs {
		w.checkFile(fmt.Sprintf("$.configs[%d]", i), configsDir, c.Config, c.File)
	}
	for i, constraint := range valueOr(d.Placement, Placement{}).Constraints {
		w.checkConstraint(fmt.Sprintf("$.placement.constraints[%d]", i), constraint)
	}
	w.checkHealthTest(valueOr(d.Healthcheck, Healthcheck{}).Test)
	return w
}

type warnings []Warning

func (w *warnings) add(at, format string, args ...any) {
	*w = append(*w, Warning{at, fmt.Sprintf(format, args...)})
}

// octalLookalikes lists the common octal modes whose digits are also a valid decimal mode, but a useless one.
// Numbers that are useful as decimals are left out: 420, for example, is the right way to write octal 644.
var octalLookalikes = []int{400, 404, 440, 444, 500, 505}

// checkFile checks the secret or config at the given path. Without a file, its name is the file's name.
func (w *warnings) checkFile(at, directory, resource string, file *FileTarget) {
	if file == nil {
		w.checkFileName(at, containerPath(directory, resource))
		return
	}
	at += ".file"
	w.checkFileName(at+".name", containerPath(directory, file.Name))
	w.checkOwner(at+".uid", file.UID)
	w.checkOwner(at+".gid", file.GID)
	if mode := valueOr(file.Mode, 0); slices.Contains(octalLookalikes, mode) {
		meant, _ := strconv.ParseInt(strconv.Itoa(mode), 8, 0) // the list has only octal digits
		w.add(at+".mode", "%d is read as a decimal number, which is octal %[1]o; for octal %[1]d, write %d", mode, meant)
	}
}

// runtimePath matches the paths that collide with the mounts of every container: /dev and /etc themselves,
// anything in a virtual file system, and anything below a mounted file.
var runtimePath = regexp.MustCompile(`^/(dev|etc)$|^/(proc|sys|dev/pts)(/|$)|^/(dev/(null|zero|full|tty|u?random)|etc/(hosts|hostname|resolv\.conf))/`)

func (w *warnings) checkFileName(at, target string) {
	const longestName, longestPath = 255, 4095 // Linux's, in bytes
	switch {
	case len(target) > longestPath, slices.ContainsFunc(strings.Split(target, "/"), func(name string) bool { return len(name) > longestName }):
		w.add(at, "is too long for a container to start; write a path of at most %d bytes, with at most %d between slashes", longestPath, longestName)
	case runtimePath.MatchString(target):
		w.add(at, "collides with what Docker mounts in every container, so none would start; write a file name such as /run/secrets/NAME or /etc/APP/NAME")
	}
}

func (w *warnings) checkOwner(at, id string) {
	if n, err := strconv.ParseUint(id, 10, 64); err == nil && n > math.MaxUint32 {
		w.add(at, "does not fit in 32 bits, and would wrap around to %d; write a number of at most %d", uint32(n), uint32(math.MaxUint32))
	}
}

// knownKey matches the constraint keys that swarmkit evaluates. Any other excludes every node, even with !=.
var knownKey = regexp.MustCompile(`(?i)^(node\.(id|hostname|ip|role|platform\.(os|arch))|(node|engine)\.labels\..+)$`)

func (w *warnings) checkConstraint(at, constraint string) {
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

func (w *warnings) checkHealthTest(test []string) {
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
