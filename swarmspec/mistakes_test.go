package swarmspec_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/validate"
)

func TestAMistakeIsAProblemThatSaysWhatToWrite(t *testing.T) {
	file := func(members string) string { return `"configs":[{"config":"c","file":{` + members + `}}]` }
	named := func(name string) string { return file(`"name":"` + name + `"`) }
	mode := func(mode int) string { return file(fmt.Sprintf(`"name":"f","mode":%d`, mode)) }
	constraint := func(text string) string { return `"placement":{"constraints":["node.role==worker","` + text + `"]}` }
	health := func(test string) string { return `"healthcheck":{"test":[` + test + `]}` }
	const fileAt, constraintAt, testAt = "$.configs[0].file.", "$.placement.constraints[1]", "$.healthcheck.test"

	for _, c := range []struct{ member, path, advice string }{
		{mode(400), fileAt + "mode", "octal 620: for octal 400, write 256"},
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
		{constraint("Zone==east"), constraintAt, "node.labels.Zone"},
		{constraint("node.role==master"), constraintAt, "manager"},
		{constraint("node.platform.os!=ubuntu"), constraintAt, "linux"},
		{constraint("node.platform.arch==amd64"), constraintAt, "write x86_64"},
		{constraint("node.platform.arch == ARM64"), constraintAt, "write aarch64"},
		{constraint("node.platform.arch==linux/arm/v7"), constraintAt, "armv7l"},
		{constraint("node.ip==10.0.0.*"), constraintAt, "10.0.0.0/24"},
		{constraint("node.hostname==web-*"), constraintAt, "node.labels.NAME"},
		{`"healthcheck":{"test":["CMD","true"],"intervalMs":30000000000}`, "$.healthcheck.intervalMs", "nanoseconds, write 30000"},
		{`"healthcheck":{"test":["CMD","true"],"timeoutMs":5}`, "$.healthcheck.timeoutMs", "seconds, write 5000"},
		{health(`"CMD","wget","-q","http://localhost/up","||","exit","1"`), testAt + "[4]", "CMD-SHELL"},
		{health(`"CMD","curl -f http://localhost/up"`), testAt + "[1]", "CMD-SHELL"},
		{health(`"CMD-SHELL","test","-e","/ready"`), testAt + "[2]", "the whole command"},
		{health(`"CMD-SHELL"," "`), testAt + "[1]", "NONE"},
		{health(`"CMD",""`), testAt + "[1]", "NONE"},
		{member: health(`"CMD","test","","/ready"`)}, {member: health(`"CMD-SHELL","true"`)}, {member: health(`"NONE"`)},
	} {
		_, err := swarmspec.ParseDescriptor([]byte(
			`{"name":"web","image":"app:1","labels":{},"networks":[],"networkAlias":"","ports":[],` +
				`"secrets":["s",{"secret":"s","file":{"name":"proc/x"}}],` + c.member + "}"))
		found, _ := errors.AsType[validate.Problems](err)
		if c.path == "" {
			assert.NoError(t, err, c.member)
		} else if assert.Len(t, found, 1, c.member) {
			assert.Equal(t, c.path, found[0].Path, c.member)
			assert.Contains(t, found[0].Message, c.advice, c.member)
		}
	}
}
