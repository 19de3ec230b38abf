package swarmspec_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/swarmspec"
)

func TestWarnings(t *testing.T) {
	file := func(members string) string { return `"configs":[{"config":"c","file":{` + members + `}}]` }
	named := func(name string) string { return file(`"name":"` + name + `"`) }
	mode := func(mode int) string { return file(fmt.Sprintf(`"name":"f","mode":%d`, mode)) }
	constraint := func(text string) string { return `"placement":{"constraints":["node.role==worker","` + text + `"]}` }
	health := func(test string) string { return `"healthcheck":{"test":[` + test + `]}` }
	const fileAt, constraintAt, testAt = "$.configs[0].file.", "$.placement.constraints[1]", "$.healthcheck.test"

	for _, c := range []struct{ member, path, advice string }{
		{mode(400), fileAt + "mode", "octal 620; for octal 400, write 256"},
		{mode(440), fileAt + "mode", "write 288"},
		{mode(444), fileAt + "mode", "write 292"},
		{mode(500), fileAt + "mode", "write 320"},
		{member: mode(0o400)}, {member: mode(0o644)}, {member: mode(0o770)}, {member: mode(0o777)}, {member: mode(0)},
		{file(`"name":"f","uid":"4294967296"`), fileAt + "uid", "at most 4294967295"},
		{file(`"name":"f","gid":"9999999999"`), fileAt + "gid", "at most 4294967295"},
		{member: file(`"name":"f","uid":"4294967295","gid":"0000000033"`)},
		{named(strings.Repeat("é", 128)), fileAt + "name", "at most 255"},
		{named(strings.Repeat("a/", 2048)), fileAt + "name", "at most 4095"},
		{named("proc/x"), fileAt + "name", "/run/secrets/NAME"},
		{named("/a/../sys"), fileAt + "name", "/run/secrets/NAME"},
		{named("/etc/"), fileAt + "name", "/run/secrets/NAME"},
		{named("/etc/hosts/x"), fileAt + "name", "/run/secrets/NAME"},
		{member: named(strings.Repeat("a", 255))}, {member: named("/etc/hosts")}, {member: named("/dev/x")}, {member: named("/system")},
		{`"configs":["etc"]`, "$.configs[0]", "/etc/APP/NAME"}, {member: `"configs":["app"]`},
		{constraint("zone==east"), constraintAt, "node.labels.zone"},
		{constraint(" node.label.zone != east"), constraintAt, "node.labels.NAME"},
		{constraint("node.labels.==a"), constraintAt, "node.labels.NAME"},
		{member: constraint(" Node.Labels.Zone != a")}, {member: constraint("engine.labels.a==b")}, {member: constraint("node.platform.arch==x86_64")},
		{health(`"CMD-SHELL","test","-e","/ready"`), testAt + "[2]", "one string"},
		{health(`"CMD-SHELL"," "`), testAt + "[1]", "NONE"},
		{health(`"CMD",""`), testAt + "[1]", "NONE"},
		{member: health(`"CMD","test","","/ready"`)}, {member: health(`"CMD-SHELL","true"`)}, {member: health(`"NONE"`)},
	} {
		d, err := swarmspec.ParseDescriptor([]byte(
			`{"name":"web","image":"app:1","labels":{},"networks":[],"networkAlias":"","ports":[],` +
				`"secrets":["s",{"secret":"s","file":{"name":"proc/x"}}],` + c.member + "}"))
		require.NoError(t, err, c.member)
		found := swarmspec.Warnings(d)
		if c.path == "" {
			assert.Empty(t, found, c.member)
		} else if assert.Len(t, found, 1, c.member) {
			assert.Equal(t, c.path, found[0].Path, c.member)
			assert.Contains(t, found[0].Message, c.advice, c.member)
		}
	}
	assert.Empty(t, swarmspec.Warnings(swarmspec.Descriptor{Placement: &swarmspec.Placement{Constraints: []string{"invalid"}}}))
}

func ExampleWarnings() {
	d, err := swarmspec.ParseDescriptor([]byte(`{
		"name": "web", "image": "app:1", "labels": {}, "networks": [], "networkAlias": "", "ports": [],
		"secrets": [{"secret": "key", "file": {"name": "key", "mode": 400}}]
	}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, warning := range swarmspec.Warnings(d) {
		fmt.Println(warning)
	}
	// Output: $.secrets[0].file.mode: 400 is read as a decimal number, which is octal 620; for octal 400, write 256
}
