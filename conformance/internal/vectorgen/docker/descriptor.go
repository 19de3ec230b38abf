package docker

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

const (
	smallestDescriptor = `{"name":"web","image":"app:1","labels":{},"networks":[],"networkAlias":"","secrets":[],"ports":[]}`

	sumA = "sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
	sumB = "sha256:bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
)

// rules gathers the vectors of the descriptor's own rules.
type rules []vector.Vector

// add judges the smallest descriptor after edits. The problem is "rule path", several with ", " between them, or "" for a valid one.
func (r *rules) add(name, why, problem string, edits ...string) {
	document := text(edited(parse(smallestDescriptor), edits...))
	*r = append(*r, vector.New(name, why, object{"op": "validate", "kind": "service-descriptor", "document": document}, verdict(problem)))
}

// spellings puts each good and each bad string in the place of the edit's %s. A bad one is format at path.
func (r *rules) spellings(name, why, edit, path string, good, bad []string) {
	for _, value := range good {
		r.spelling(name+"/valid", why, edit, "", value)
	}
	for _, value := range bad {
		r.spelling(name+"/invalid", why, edit, "format "+path, value)
	}
}

func (r *rules) spelling(name, why, edit, problem, value string) {
	label := strings.Trim(strconv.QuoteToASCII(strings.ReplaceAll(value, sumA, "SUM")), `"`)
	if len(label) > 48 {
		label = fmt.Sprintf("%.16s…%d", label, len(value))
	}
	r.add(name+"/'"+label+"'", why, problem, strings.Replace(edit, "%s", text(value), 1))
}

func descriptorSuite() []vector.Vector {
	var r rules
	r.spellings("name", "1 to 63 of A-Z a-z 0-9 - _, with a letter or digit at each end", "name=%s", "$.name",
		of("a", "1", "A_b-c", "a--__b", strings.Repeat("a", 63)),
		of("", "a.b", "-a", "a-", "a_", "a b", "ä", "a\n", strings.Repeat("a", 64)))
	r.images()
	r.ports()
	r.constraints()
	r.files()
	r.mounts()
	r.commands()
	r.durations()
	r.add("networks/two", "different names", "", `networks=["a","A"]`)
	r.add("networks/twice", "the engine accepts this silently", "consistency $.networks[2]", `networks=["a","b","a"]`)
	return r
}

func (r *rules) images() {
	r.spellings("image", "an image reference, whose digest is a SHA-256", "image=%s", "$.image",
		of("busybox", "docker.io/library/busybox", "registry.test:5000/lab/busybox:v1", "busybox:v1@"+sumA, sumA),
		of("", "Busybox", "busybox:", "busybox@sha256:abc", strings.TrimPrefix(sumA, "sha256:"), " busybox", "https://r.test/app", "app@sha512:"+strings.Repeat("a", 128)))
	r.spellings("immutable", "repository@sha256:… without a tag", "immutableImageReference=%s", "$.immutableImageReference",
		of("app@"+sumA, "registry.test:5000/app@"+sumA),
		of("", "app", "app:1", "app:1@"+sumA, "App@"+sumA, sumA, "app@"+sumA[:70], "app@sha256:"+strings.Repeat("A", 64)))
	r.spellings("mutable", "an explicit tag and no digest", "mutableImageReference=%s", "$.mutableImageReference",
		of("app:latest", "registry.test:5000/app:1"),
		of("", "app", "registry.test:5000/app", "App:1", "app@"+sumA, "app:1@"+sumA))
	r.add("references/both", "the two exclude each other", "consistency $.mutableImageReference",
		`immutableImageReference="app@`+sumA+`"`, `mutableImageReference="app:1"`)
}

func (r *rules) ports() {
	r.spellings("port", "published:target from 1 to 65535, and optionally a protocol", "ports=[%s]", "$.ports[0]",
		of("1:1", "65535:65535", "59999:64999", "80:80/tcp", "53:53/udp", "9:9/sctp"),
		of("", "80", "0:80", "80:0", "65536:80", "80:65536", "70000:80", "080:80", "80:080", "+80:80", "80:80/", "80:80/TCP", "80:80/bogus",
			"127.0.0.1:80:80", "80-81:80-81", "80:80\n"))
	r.add("ports/two-protocols", "one port may be published for each protocol", "", `ports=["53:53","53:53/udp","53:53/sctp"]`)
	r.add("ports/one-target", "two ports may share a target", "", `ports=["80:80","81:80"]`)
	r.add("ports/twice", "tcp is the default", "consistency $.ports[1]", `ports=["80:80","80:81/tcp"]`)
	r.add("ports/on-replicas", "a replicated service has ports", "", `ports=["80:80"]`, `mode={"type":"replicated","replicas":0}`)
	r.add("ports/none-on-a-job", "a job has none", "", `mode={"type":"global-job"}`)
	r.add("ports/on-a-job", "the engine accepts this silently", "consistency $.ports", `ports=["80:80"]`, `mode={"type":"global-job"}`)
}

// constraints follows the engine's own verdicts in captures/create-validation.
func (r *rules) constraints() {
	const edit, first = "placement.constraints=[%s]", "$.placement.constraints[0]"
	r.spellings("constraint", "key==value or key!=value, as the engine parses it", edit, first,
		of("node.labels.a==b", "node.labels.a != b", "NODE.ROLE==MANAGER", "node.labels.a-b_c.d==sha256:ab",
			`node.labels.a==x y/*()?+[]\^$|`, "node.labels.a==\u212a"),
		of("", "node.labels.a=b", "node.labels.a>1", "node.labels.a===b", "node.labels.a==", "node.labels.a== ", "node.labels.a!=b==c", "a==b", "0a==b",
			"node.labels.a/b==c", "node.labels.a:b==c", "node.labels.a b==c", "node.labels.a==x@y", "node.labels.a==x,y", "node.labels.a==x=y",
			`node.labels.a=="x"`, "node.labels.a==é", "node.labels.a==x\u00a0y"))
	r.add("constraints/none", "the list may be empty", "", "placement.constraints=[]")
	for _, unknown := range of("zz==b", "\t_0 ==\u00a0b\n") {
		r.spelling("constraint/valid", "well formed, but no node has the key", edit, "format "+first, unknown)
	}
	r.add("constraints/twice", "no node has the key", "format "+first+", format $.placement.constraints[1]", `placement.constraints=["zz==b","zz==b"]`)
	r.add("constraints/repeated", "a repeat does no harm", "", `placement.constraints=["node.id==b","node.id==b"]`)
	r.spellings("constraint-key", "a key that nodes have", edit, first,
		of("\tnode.id ==\u00a0b\n", "node.hostname==web-1", "Engine.Labels.a==b", "node.labels.zone==*"),
		of("zone!=east", "node.label.zone==east", "node.labels.==a", "node.platform==linux"))
	r.spellings("constraint-value", "a value that a node can report", edit, first,
		of("node.role!=Worker", "node.platform.os==windows", "node.platform.arch==x86_64", "node.platform.arch==aarch64", "node.platform.arch==riscv64",
			"node.ip==10.0.0.5", "node.ip!=10.0.0.0/24", "node.ip==2001:db8::/64"),
		of("node.role==master", "node.role!=master", "node.platform.os==ubuntu", "node.platform.arch==amd64", "node.platform.arch!=AMD64",
			"node.platform.arch==arm64", "node.platform.arch==armhf", "node.platform.arch==linux/amd64",
			"node.ip==10.0.0.*", "node.ip!=10.0.0.0/33", "node.ip==web-1", "node.hostname==web-*", "node.id==a*"))
	r.add("constraints/windows-on-arm", "Windows does report arm64", "", `placement.constraints=["node.platform.arch==arm64","node.platform.os == Windows"]`)
	r.add("constraints/windows-on-amd64", "Windows reports x86_64 too", "format "+first, `placement.constraints=["node.platform.arch==amd64","node.platform.os==windows"]`)
	r.add("constraints/both-spellings", "the reported one is excluded too", "", `placement.constraints=["node.platform.arch!=arm64","node.platform.arch!=aarch64"]`)
}

func (r *rules) files() {
	secret := func(name string) string { return `{"secret":"s","file":{"name":"` + name + `"}}` }
	config := func(name string) string { return `{"config":"c","file":{"name":"` + name + `"}}` }
	r.spellings("secret-file", "a path other than the root", `secrets=[{"secret":"s","file":{"name":%s}}]`, "$.secrets[0].file.name",
		of("a", "/etc/a", "../a", "{{"), of("", "/", "../..", "a\x00"))
	r.spellings("config-file", "a path other than the root", `configs=[{"config":"c","file":{"name":%s}}]`, "$.configs[0].file.name",
		of("a"), of("", "."))
	for _, member := range of("uid", "gid") {
		edit, path := `secrets=[{"secret":"s","file":{"name":"a","`+member+`":%s}}]`, "$.secrets[0].file."+member
		r.spellings(member, "1 to 10 digits, up to 2^32 - 1", edit, path, of("0", "0033", "4294967295"), of("", "root", "-1", "12345678901", "4294967296"))
		r.spelling(member+"/valid", "well formed, but it would wrap around", edit, "format "+path, "9999999999")
	}
	r.spellings("mountable", "a path that a container can hold", `configs=[{"config":"c","file":{"name":%s}}]`, "$.configs[0].file.name",
		of("/etc/hosts", "/dev/x", "/system", strings.Repeat("a", 255), strings.Repeat("/a", 2047)+"b"),
		of("/etc/", "dev", "proc/x", "/a/../sys", "/dev/pts/0", "/dev/null/x", "/etc/hosts/x", strings.Repeat("é", 128), strings.Repeat("/a", 2048)))
	r.add("files/bare-unmountable", "a bare name is the path", "format $.configs[0]", `configs=["etc"]`)
	for problem, modes := range [][]int{{288, 384, 420, 493}, {400, 404, 440, 444, 500, 505}} {
		for _, mode := range modes {
			r.add(fmt.Sprint("mode/", mode), "JSON numbers are decimal", of("", "range $.secrets[0].file.mode")[problem],
				fmt.Sprintf(`secrets=[{"secret":"s","file":{"name":"a","mode":%d}}]`, mode))
		}
	}
	r.add("files/one-secret-two-targets", "only targets are compared", "", `secrets=["s",`+secret("t")+`]`)
	r.add("files/secret-twice", "both have the default target", "consistency $.secrets[1]", `secrets=["s","s"]`)
	r.add("files/relative-secret", "it lies under /run/secrets", "consistency $.secrets[1]", `secrets=["a",`+secret("/run/secrets/a")+`]`)
	r.add("files/cleaned", "paths are cleaned first", "consistency $.secrets[1]", `secrets=[`+secret("/run/a")+`,`+secret("..//./a")+`]`)
	r.add("files/relative-config", "it lies under /", "consistency $.configs[1]", `configs=[`+config("/a")+`,"a"]`)
	r.add("files/one-name-two-folders", "a secret and a config of one name lie apart", "", `secrets=["a"]`, `configs=["a"]`)
	r.add("files/config-on-secret", "configs come after secrets", "consistency $.configs[0]", `secrets=["a"]`, `configs=[`+config("run/secrets/a")+`]`)
	r.add("files/under-a-file", "no container starts with this", "consistency $.configs[1]", `configs=["a",`+config("a/b/c")+`]`)
	r.add("files/above-a-file", "the later of the two is at fault", "consistency $.configs[0]", `secrets=["a"]`, `configs=["run"]`)
	r.add("files/similar-names", "a common beginning is no folder", "", `configs=["a","a.b",`+config("ab/c")+`]`)
	r.add("files/not-against-mounts", "files are not compared with mounts", "", `configs=["a"]`, `resources.volumeMounts=[{"hostFsPath":"/h","containerFsPath":"/a"}]`)
}

func (r *rules) mounts() {
	const first = "$.resources.volumeMounts[0]"
	to := func(targets ...string) string {
		mounts := array{}
		for _, target := range targets {
			mounts = append(mounts, object{"hostFsPath": "/h", "containerFsPath": target})
		}
		return "resources.volumeMounts=" + text(mounts)
	}
	r.spellings("host-path", "absolute, and without a template", `resources.volumeMounts=[{"hostFsPath":%s,"containerFsPath":"/c"}]`, first+".hostFsPath",
		of("/", "/a//b/", "/{a}{", "/}}"), of("", "rel", `C:\data`, "/{{.Node.ID}}", "/a{{", "/a\x00"))
	r.spellings("container-path", "absolute, without a template, and not the root", `resources.volumeMounts=[{"hostFsPath":"/h","containerFsPath":%s}]`, first+".containerFsPath",
		of("/a", "/a/../b"), of("", "rel", "/", "//", "/a/..", "/{{.Node.ID}}"))
	r.add("mounts/nested", "one source may be mounted twice, and one target inside another", "", to("/x", "/x/y"))
	r.add("mounts/twice", "paths are cleaned first", "consistency $.resources.volumeMounts[1]", to("/x", "/x/"))
	r.add("mounts/on-the-socket", "mounts come after the socket", "consistency "+first, "accessHostDockerSock=true", to("/var/run//docker.sock"))
	r.add("mounts/own-socket", "the path is free without accessHostDockerSock", "", "accessHostDockerSock=false", to("/var/run/docker.sock"))
}

func (r *rules) commands() {
	r.spellings("arg", "anything that a process can be given", "args=[%s]", "$.args[0]", of("", "{{x", "a\nb"), of("a\x00"))
	r.spellings("health-kind", "NONE, CMD or CMD-SHELL", `healthcheck.test=[%s,"true"]`, "$.healthcheck.test[0]",
		of("NONE", "CMD", "CMD-SHELL"), of("", "cmd", "curl"))
	r.add("health/none-alone", "NONE needs no more", "", `healthcheck.test=["NONE"]`)
	r.add("health/cmd-alone", "CMD needs a command", "range $.healthcheck.test", `healthcheck.test=["CMD"]`)
	r.add("health/cmd-shell-alone", "CMD-SHELL needs a command", "range $.healthcheck.test", `healthcheck.test=["CMD-SHELL"]`)
	r.add("health/nul", "no process can be given a NUL", "format $.healthcheck.test[1]", `healthcheck.test=["CMD","a\u0000"]`)
	r.spellings("health-program", "a program, not a command line", `healthcheck.test=["CMD",%s]`, "$.healthcheck.test[1]",
		of("curl", "/opt/my app/check", `C:\Program Files\check.exe`),
		of(" ", "redis-cli ping", "/usr/bin/curl -f localhost", "/bin/test /ready", "/bin/get http://localhost", "./a && ./b", "./a | ./b"))
	r.spellings("health-word", "CMD runs no shell", `healthcheck.test=["CMD","a",%s,"b"]`, "$.healthcheck.test[2]", of("", "a || b", ";"), of("||", "&&", "|"))
	r.add("health/first-operator", "only the first is reported", "format $.healthcheck.test[2]", `healthcheck.test=["CMD","a","|","b","||","c"]`)
	r.add("health/own-shell", "the shell gets one string", "", `healthcheck.test=["CMD","sh","-c","a || b"]`)
	r.add("health/joining-shell", "cmd and PowerShell join their arguments", "", `healthcheck.test=["CMD","cmd.exe","/c","a","||","b"]`)
	r.add("health/shell-empty", "it tests nothing", "format $.healthcheck.test[1]", `healthcheck.test=["CMD-SHELL"," "]`)
	r.add("health/shell-words", "the shell runs only the first string", "format $.healthcheck.test[2]", `healthcheck.test=["CMD-SHELL","test","-e","/ready"]`)
}

func (r *rules) durations() {
	for _, member := range of("intervalMs", "timeoutMs", "startPeriodMs") {
		for _, ms := range []int{1, 99, 100, 86400000, 86400001} {
			problem := ""
			if ms > 86400000 || ms < 100 && member != "startPeriodMs" {
				problem = "range $.healthcheck." + member
			}
			r.add(fmt.Sprint("health/", member, "/", ms), "at most a day; an interval or a time-out is 0 or at least 100", problem,
				fmt.Sprintf(`healthcheck={"test":["CMD","true"],%q:%d}`, member, ms))
		}
	}
}
