package swarmspec_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/internal/sample"
)

// Each rule is held by the vectors in testdata/vectors; these tests are about the Go API.

const digestA = "app@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"

func world() (sample.World, swarmspec.Resolved) {
	ids := map[string]string{"a": "1", "b": "2", "c": "3", "d": "4"}
	w := sample.World{
		ImageTag: "app:1", ImageDigest: digestA, HostPath: "/host",
		Networks: []string{"a", "b"}, Secrets: []string{"a", "b"}, Configs: []string{"c", "d"},
	}
	image := swarmspec.ResolvedImage{RepoTags: []string{"app:1"}, RepoDigests: []string{digestA}, PulledReference: "app:1"}
	return w, swarmspec.Resolved{Image: image, Networks: ids, Secrets: ids, Configs: ids}
}

func TestDescriptorsRoundTrip(t *testing.T) {
	w, resolved := world()
	for seed := range uint64(300) {
		d := w.Descriptor(seed, false)
		data := encoded(t, d)
		parsed, err := swarmspec.ParseDescriptor(data)
		require.NoError(t, err, "%s", data)
		require.Equal(t, d, parsed)
		require.Equal(t, d, decoded[swarmspec.Descriptor](t, data))

		spec, err := swarmspec.Compile(d, resolved)
		require.NoError(t, err)
		fromJSON, err := swarmspec.CompileJSON(data, resolved)
		require.NoError(t, err)
		require.Equal(t, spec, fromJSON)
	}
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	d := swarmspec.Descriptor{
		Name:                    "a.b",
		Image:                   "App",
		ImmutableImageReference: digestA,
		MutableImageReference:   "app:1",
		Networks:                []string{"gone", "gone", ""},
		Secrets:                 []swarmspec.SecretReference{{Secret: "s"}, {Secret: "s", File: &swarmspec.FileTarget{Name: "./s", UID: "root"}}},
		Configs:                 []swarmspec.ConfigReference{{Config: "c", File: &swarmspec.FileTarget{}}},
		Ports:                   []string{"80:80", "0:1", "80:81"},
		Args:                    []string{},
		Mode:                    &swarmspec.Mode{Type: swarmspec.ModeTypeGlobalJob, Replicas: 2},
		Placement:               &swarmspec.Placement{Constraints: []string{"a=b"}},
		RestartPolicy:           &swarmspec.RestartPolicy{},
		Resources:               &swarmspec.Resources{MemorySizeMB: new(int64(6)), VolumeMounts: []swarmspec.BindMount{{HostFSPath: "rel", ContainerFSPath: "/."}}},
		Healthcheck:             &swarmspec.Healthcheck{Test: []string{"curl"}, Retries: new(-1)},
	}
	own := []string{
		"format $.name", "format $.image", "consistency $.mutableImageReference",
		"consistency $.networks[1]", "format $.networks[2]",
		"format $.secrets[1].file.uid", "consistency $.secrets[1]", "format $.configs[0].file.name",
		"consistency $.ports", "format $.ports[1]", "consistency $.ports[2]", "range $.args",
		"unknown-member $.mode.replicas", "format $.placement.constraints[0]", "enum $.restartPolicy.condition",
		"range $.resources.memorySizeMB", "format $.resources.volumeMounts[0].hostFsPath", "format $.resources.volumeMounts[0].containerFsPath",
		"format $.healthcheck.test[0]", "range $.healthcheck.retries",
	}
	unresolved := []string{
		"consistency $.immutableImageReference", "consistency $.networks[0]", "consistency $.secrets[0]", "consistency $.secrets[1]", "consistency $.configs[0]",
	}
	data := encoded(t, d)

	assert.ElementsMatch(t, own, problemsOf(t, swarmspec.CheckDescriptor(d)))
	parsed, err := swarmspec.ParseDescriptor(data)
	assert.ElementsMatch(t, own, problemsOf(t, err))
	assert.Zero(t, parsed)
	for _, form := range []any{d, &d, data, json.RawMessage(data), decoded[map[string]any](t, data)} {
		assert.Len(t, swarmspec.ValidateDescriptor(form), len(own), "%T", form)
	}
	_, err = swarmspec.Compile(d, swarmspec.Resolved{})
	assert.ElementsMatch(t, append(own, unresolved...), problemsOf(t, err))
	_, err = swarmspec.CompileJSON(data, swarmspec.Resolved{})
	assert.ElementsMatch(t, append(own, unresolved...), problemsOf(t, err))
}

func TestOddInputsGetOneProblem(t *testing.T) {
	for _, input := range []any{nil, (*swarmspec.Descriptor)(nil), 7, []byte("{"), []byte("[]"), []byte(`{"name":"a","name":"b"}`)} {
		assert.Len(t, swarmspec.ValidateDescriptor(input), 1, "%#v", input)
	}
	assert.Equal(t, []string{"format $.name", "format $.image"}, problemsOf(t, swarmspec.CheckDescriptor(swarmspec.Descriptor{})))
	assert.Equal(t, []string{"format $.args[0]"}, problemsOf(t, swarmspec.CheckDescriptor(swarmspec.Descriptor{Name: "a", Image: "a", Args: []string{"\xff"}})))

	smallest := swarmspec.Descriptor{Name: "a", Image: "a"}
	assert.Equal(t, []string{}, swarmspec.ValidateDescriptor(smallest))
	assert.JSONEq(t, `{"name":"a","image":"a","labels":{},"networks":[],"networkAlias":"","secrets":[],"ports":[]}`, string(encoded(t, smallest)))
}

func TestSpecSharesNothingWithItsDescriptor(t *testing.T) {
	_, resolved := world()
	describe := func() swarmspec.Descriptor {
		return swarmspec.Descriptor{
			Name: "a", Image: "app:1", Labels: map[string]string{"k": "v"}, Args: []string{"x"},
			Placement: &swarmspec.Placement{Constraints: []string{"node.id==b"}}, Healthcheck: &swarmspec.Healthcheck{Test: []string{"NONE"}},
		}
	}
	d := describe()
	spec, err := swarmspec.Compile(d, resolved)
	require.NoError(t, err)
	container := spec.TaskTemplate.ContainerSpec
	clear(spec.Labels)
	assert.Len(t, container.Labels, 1)
	clear(container.Labels)
	clear(container.Args)
	clear(container.Healthcheck.Test)
	clear(spec.TaskTemplate.Placement.Constraints)
	assert.Equal(t, describe(), d)
}

// The engine trims both sides of the first operator, and matches each without regard to case.
func TestConstraintPatternIsTheEnginesGrammar(t *testing.T) {
	key, value := regexp.MustCompile(`(?i)^[a-z_][a-z0-9_.-]+$`), regexp.MustCompile(`(?i)^[a-z0-9\s:_.*()?+\[\]\\^$|/-]+$`)
	pieces := []string{"zz", "zz", "_", "K", "\u212a", "\u017f", "0", ".", "-", ":", "/", "\\", "]", "^", "$", "`", "@", ",", "=", "!", "é", " ", " ", "\t", "\v", "\u0085", "\u200a", "\u200b"}
	random := rand.New(rand.NewPCG(1, 1))
	side := func() (text string) {
		for range random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	verdicts := map[bool]int{}
	for range 20000 {
		constraint := side() + []string{"==", "!="}[random.IntN(2)] + side()
		left, right, found := strings.Cut(constraint, "==")
		if !found {
			left, right, _ = strings.Cut(constraint, "!=")
		}
		want := key.MatchString(strings.TrimSpace(left)) && value.MatchString(strings.TrimSpace(right))
		d := swarmspec.Descriptor{Name: "a", Image: "a", Placement: &swarmspec.Placement{Constraints: []string{constraint}}}
		err := swarmspec.CheckDescriptor(d) // a key that is well formed is then refused as unknown
		require.Equal(t, want, err == nil || strings.Contains(err.Error(), "a key that nodes have"), "%q", constraint)
		verdicts[want]++
	}
	assert.Greater(t, verdicts[true], 200)
}

func TestPortPatternTakesEveryPortAndNoOther(t *testing.T) {
	descriptor := reflect.TypeFor[swarmspec.Descriptor]()
	field, _ := descriptor.FieldByName("Ports")
	pattern := wire.ShapeOf(descriptor).Members[field.Index[0]].Shape.Elem.Pattern
	for n := range 70000 {
		want := n >= 1 && n <= 65535
		if pattern.MatchString(strconv.Itoa(n)+":1") != want || pattern.MatchString("1:"+strconv.Itoa(n)) != want {
			t.Fatalf("port %d: want valid = %v", n, want)
		}
	}
}

func FuzzParseDescriptor(f *testing.F) {
	w, resolved := world()
	for seed := range uint64(8) {
		f.Add(encoded(f, w.Descriptor(seed, false)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, compileErr := swarmspec.CompileJSON(data, resolved)
		d, err := swarmspec.ParseDescriptor(data)
		if err != nil {
			require.NotEmpty(t, problemsOf(t, compileErr))
			return
		}
		require.NoError(t, swarmspec.CheckDescriptor(d))
		again, err := swarmspec.ParseDescriptor(encoded(t, d))
		require.NoError(t, err)
		require.Equal(t, d, again)
	})
}

func TestAMalformedReferenceDoesNotHideAnUnresolvedOne(t *testing.T) {
	_, err := swarmspec.Compile(swarmspec.Descriptor{
		Name: "web", Image: "app", ImmutableImageReference: "app@sha256:" + strings.Repeat("0", 64), MutableImageReference: "app",
	}, swarmspec.Resolved{})
	require.ErrorContains(t, err, "$.mutableImageReference: must be repository:tag")
	require.ErrorContains(t, err, "$.immutableImageReference: must be one of the image's digests")
}
