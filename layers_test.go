package swarmpact_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/swarmpact/swarmpact"

// allowance is what a library package may bring in, directly or not, besides the standard library,
// jsontext and this module's internal packages.
type allowance struct {
	own     []string // this module's public packages
	foreign []string // other modules' packages, with all that they import
}

func allowances() map[string]allowance {
	var (
		core       = []string{"contract", "digest", "validate"}
		controller = append([]string{"protocol/controller"}, core...)
	)
	const (
		validator = "github.com/go-playground/validator/v10"
		redis     = "github.com/redis/go-redis/v9"
		mobyAPI   = "github.com/moby/moby/api/types/swarm"
		reference = "github.com/distribution/reference"
	)
	return map[string]allowance{
		"":                                   {},
		"contract":                           {},
		"digest":                             {own: core[:1]},
		"validate":                           {core, []string{validator}},
		"protocol":                           {},
		"protocol/agent":                     {core, []string{validator}},
		"protocol/controller":                {core, []string{validator}},
		"protocol/controller/redisstore":     {controller, []string{validator, redis}},
		"protocol/controller/storetest":      {controller, []string{validator, "github.com/stretchr/testify/require", "github.com/google/go-cmp/cmp", "pgregory.net/rapid"}},
		"protocol/agent/host":                {append([]string{"protocol/agent"}, core...), []string{validator, "github.com/shirou/gopsutil/v4/cpu", "github.com/shirou/gopsutil/v4/host"}},
		"protocol/controller/boltstore":      {controller, []string{validator, "go.etcd.io/bbolt"}},
		"protocol/controller/controllertest": {controller, []string{validator}},
		"swarmspec":                          {core, []string{validator, mobyAPI, reference}},
		"swarmspec/engine":                   {append([]string{"swarmspec"}, core...), []string{validator, mobyAPI, reference, "github.com/moby/moby/client"}},
		"conformance":                        {append([]string{"", "swarmspec"}, controller...), []string{validator, mobyAPI, reference}},
		"registry":                           {},
		"registry/redisbackend":              {[]string{"registry"}, []string{redis}},
	}
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	require.NoError(t, err, args)
	return strings.Fields(string(out))
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func TestImportLayers(t *testing.T) {
	const outsideStandard = "{{if not .Standard}}{{.ImportPath}}{{end}}"
	for _, path := range goList(t, "-f", `{{if and (ne .Name "main") .GoFiles}}{{.ImportPath}}{{end}}`, "./...") {
		if isInternal(path) {
			continue
		}
		name := strings.TrimPrefix(strings.TrimPrefix(path, module), "/")
		allowed, known := allowances()[name]
		require.True(t, known, "%s is a library package that the layers do not know", path)

		modules := goList(t, append([]string{"-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "github.com/go-json-experiment/json/jsontext"}, allowed.foreign...)...)
		for _, dependency := range goList(t, "-deps", "-f", outsideStandard, path) {
			own, isOwn := strings.CutPrefix(dependency+"/", module+"/")
			ok := dependency == path || isOwn && (isInternal(dependency) || slices.Contains(allowed.own, strings.TrimSuffix(own, "/"))) ||
				!isOwn && slices.ContainsFunc(modules, func(m string) bool { return strings.HasPrefix(dependency+"/", m+"/") })
			require.True(t, ok, "%s must not bring in %s", path, dependency)
		}
		if !strings.HasSuffix(name, "test") {
			require.NotContains(t, goList(t, "-deps", path), "testing", path)
		}
	}
}

// A vector that the library computed would prove nothing of the library. Package contract only gives documents their shape.
func TestGeneratorsDoNotAskTheLibrary(t *testing.T) {
	dependencies := goList(t, "-deps", "./conformance/internal/vectorgen/...")
	require.Contains(t, dependencies, module+"/conformance/internal/vectorgen/exchange")
	for _, dependency := range dependencies {
		require.NotRegexp(t, "^"+module+"/(digest|validate|protocol|swarmspec|internal/codec)(/|$)", dependency)
	}
}

// The library stands on internal/, so internal/ must not stand on the library.
func TestInternalImportsNothingAboveIt(t *testing.T) {
	dependencies := goList(t, "-deps", "./internal/...")
	require.Contains(t, dependencies, module+"/contract")
	for _, dependency := range dependencies {
		require.NotRegexp(t, "^"+module+"/(validate|protocol|swarmspec|conformance)(/|$)", dependency)
	}
}
