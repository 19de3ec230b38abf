// Package docker generates the vectors of the ops observe, compile, prove-job and stopped, and those of the
// service descriptor's own rules. Inputs are captures of a real engine, cut to a readable size, or are
// marked as synthetic. Expectations are written out from docs/docker.md and docs/descriptors.md; no code
// of swarmspec takes part.
//
// To rewrite the files:
//
//	go test ./conformance/internal/vectorgen/docker -update
package docker

import (
	"slices"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// Suites returns the vectors of each file, by its name without ".json".
func Suites() map[string][]vector.Vector {
	return map[string][]vector.Vector{
		"observe":                           observeSuite(),
		"validate-service-descriptor-rules": descriptorSuite(),
		"compile":                           compileSuite(),
		"prove-job":                         proveJobSuite(),
		"stopped":                           stoppedSuite(),
	}
}

// origin adds to a vector's reason where its input comes from.
func origin(why string, synthetic bool, captures ...string) string {
	from := strings.Join(slices.DeleteFunc(captures, func(name string) bool { return name == "" }), ", ")
	if synthetic {
		return why + " (synthetic, made from " + from + ")"
	}
	return why + " (captured: " + from + ")"
}
