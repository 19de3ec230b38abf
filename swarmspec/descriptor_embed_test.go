package swarmspec_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/go-playground/validator/v10"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/validate"
)

type deployment struct {
	swarmspec.Descriptor `yaml:",inline"`

	Env []string `json:"env" yaml:"env"`
}

func TestAnEmbeddedDescriptorKeepsTheOuterFields(t *testing.T) {
	data, err := json.Marshal(deployment{swarmspec.Descriptor{Name: "web", Image: "app:1", Placement: &swarmspec.Placement{}}, []string{"A=1"}})
	require.NoError(t, err)
	require.JSONEq(t, `{"name":"web","image":"app:1","labels":{},"networks":[],"networkAlias":"","secrets":[],"ports":[],
		"placement":{"constraints":[]},"env":["A=1"]}`, string(data))

	data, err = json.Marshal(struct {
		swarmspec.JobProof
		swarmspec.JobProofOptions
		By string
	}{By: "me"})
	require.NoError(t, err)
	require.Contains(t, string(data), `"By":"me"`)
	require.NotContains(t, string(data), "null")
}

func TestADescriptorIsReadFromYAMLWhole(t *testing.T) {
	const pinned = "app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	var d deployment
	require.NoError(t, yaml.Unmarshal([]byte(`
name: web
image: app:1
immutableImageReference: `+pinned+`
networkAlias: www
secrets: [db, {secret: tls, file: {name: key.pem, uid: 1000, mode: 0400}}]
configs: [site]
mode: {type: replicated, replicas: 0}
restartPolicy: {condition: none}
resources: {memorySizeMB: 64}
env: [A=1]
`), &d))
	require.Equal(t, deployment{swarmspec.Descriptor{
		Name: "web", Image: "app:1", ImmutableImageReference: pinned, NetworkAlias: "www",
		Secrets:       []swarmspec.SecretReference{{Secret: "db"}, {Secret: "tls", File: &swarmspec.FileTarget{Name: "key.pem", UID: "1000", Mode: new(0o400)}}},
		Configs:       []swarmspec.ConfigReference{{Config: "site"}},
		Mode:          swarmspec.NewReplicatedMode(0),
		RestartPolicy: &swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone},
		Resources:     &swarmspec.Resources{MemorySizeMB: new(int64(64))},
	}, []string{"A=1"}}, d)

	written, err := yaml.Marshal(d.Descriptor)
	require.NoError(t, err)
	var tree map[string]any
	require.NoError(t, yaml.Unmarshal(written, &tree))
	require.Empty(t, swarmspec.ValidateDescriptor(tree), "its YAML has the shape of its JSON")

	require.Error(t, yaml.Unmarshal([]byte("secrets: [[db]]"), &d))
}

func TestRegisterCoversDescriptors(t *testing.T) {
	v := validator.New()
	validate.Register(v)
	d := deployment{Descriptor: swarmspec.Descriptor{Name: "web", Image: "app:1"}}
	require.NoError(t, v.Struct(d))

	d.Labels = map[string]string{"team": "\xff", "x.y": "\xff"}
	d.Ports = []string{"80:80", "80:81"}
	d.Mode = swarmspec.NewReplicatedMode(-1)
	var got [][3]string
	all, _ := errors.AsType[validator.ValidationErrors](v.Struct(d))
	for _, e := range all {
		got = append(got, [3]string{e.Field(), e.StructField(), e.Tag()})
	}
	require.Equal(t, [][3]string{
		{"labels.team", "Labels[team]", "format"},
		{`labels["x.y"]`, "Labels[x.y]", "format"},
		{"mode.replicas", "Mode.Replicas", "range"},
		{"ports[1]", "Ports[1]", "consistency"},
	}, got)
}

func TestYAMLRefusesWhatItWouldDrop(t *testing.T) {
	for text, want := range map[string]string{
		"immutableimagereference: app@sha256:00":                           "line 3",
		"restartpolicy: {condition: none}":                                 "line 3",
		"placement:\n  constraint: [node.role==manager]":                   "line 4",
		"resources:\n  memorySizeMb: 64":                                   "line 4",
		"resources:\n  volumeMounts:\n  - {hostFsPath: /, readonly: true}": "line 5",
		"healthcheck: {test: [NONE], interval: 5s}":                        "line 3",
		"secrets: [{secret: db, target: {name: pw}}]":                      "line 3",
		"configs: [{config: db, files: {name: pw}}]":                       "line 3",
		"secrets: [{secret: db, file: {name: pw, perm: 0400}}]":            "line 3",
		"mode: {type: replicated, replica: 3}":                             "line 3",
		"mode: {type: replicated}":                                         "replicas",
		"args: [--home, ~]":                                                "null",
	} {
		text = "name: web\nimage: app:1\n" + text
		require.ErrorContains(t, yaml.Unmarshal([]byte(text), new(swarmspec.Descriptor)), want, text)
	}
	require.ErrorContains(t, yaml.Unmarshal([]byte("requiredservicelabels: {a: b}"), new(swarmspec.JobProofOptions)), "unknown key")
	require.ErrorContains(t, yaml.Unmarshal([]byte("resources: {memory: 64}"), new(deployment)), "unknown key")

	var limits struct {
		swarmspec.Resources `yaml:",inline"`

		CPUs int
	}
	require.NoError(t, yaml.Unmarshal([]byte("{memorySizeMB: 64, cpus: 2}"), &limits))
	require.Equal(t, 2, limits.CPUs)
	require.EqualValues(t, 64, *limits.MemorySizeMB)

	overlaid := swarmspec.NewReplicatedMode(1)
	require.NoError(t, yaml.Unmarshal([]byte("replicas: 3"), overlaid))
	require.Equal(t, swarmspec.NewReplicatedMode(3), overlaid)
}
