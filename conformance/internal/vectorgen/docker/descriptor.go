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

// add judges the smallest descriptor after edits. The problem is "rule path", or "" for a valid one.
func (r *rules) add(name, why, problem string, edits ...string) {
	document := text(edited(parse(smallestDescriptor), edits...))
	*r = append(*r, vector.New(name, why, object{"op": "validate", "kind": "service-descriptor", "document": document}, verdict(problem)))
}

// spellings puts each good and each bad string in the place of the edit's %s. A bad one is format at path.
func (r *rules) spellings(name, why, edit, path string, good, bad []string) {
	for side, values := range [][]string{good, bad} {
		for _, value := range values {
			label := strings.Trim(strconv.QuoteToASCII(strings.ReplaceAll(value, sumA, "SUM")), `"`)
			if len(label) > 48 {
				label = fmt.Sprintf("%.16s…%d", label, len(value))
			}
			r.add(name+"/"+of("valid", "invalid")[side]+"/'"+label+"'", why, of("", "format "+path)[side], strings.Replace(edit, "%s", text(value), 1))
		}
	}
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
	r.spellings("constraint", "key==value or key!=value, as the engine parses it", "placement.constraints=[%s]", "$.placement.constraints[0]",
		of("node.labels.a==b", "node.labels.a != b", "zz==b", "NODE.ROLE==MANAGER", "node.labels.a-b_c.d==sha256:ab",
			`node.labels.a==x y/*()?+[]\^$|`, "node.labels.a==\u212a", "\t_0 ==\u00a0b\n"),
		of("", "node.labels.a=b", "node.labels.a>1", "node.labels.a===b", "node.labels.a==", "node.labels.a== ", "node.labels.a!=b==c", "a==b", "0a==b",
			"node.labels.a/b==c", "node.labels.a:b==c", "node.labels.a b==c", "node.labels.a==x@y", "node.labels.a==x,y", "node.labels.a==x=y",
			`node.labels.a=="x"`, "node.labels.a==é", "node.labels.a==x\u00a0y"))
	r.add("constraints/none", "the list may be empty", "", "placement.constraints=[]")
	r.add("constraints/twice", "a repeat does no harm", "", `placement.constraints=["zz==b","zz==b"]`)
}

func (r *rules) files() {
	secret := func(name string) string { return `{"secret":"s","file":{"name":"` + name + `"}}` }
	config := func(name string) string { return `{"config":"c","file":{"name":"` + name + `"}}` }
	r.spellings("secret-file", "a path other than the root", `secrets=[{"secret":"s","file":{"name":%s}}]`, "$.secrets[0].file.name",
		of("a", "/etc/a", "../a", "{{"), of("", "/", "../..", "a\x00"))
	r.spellings("config-file", "a path other than the root", `configs=[{"config":"c","file":{"name":%s}}]`, "$.configs[0].file.name",
		of("a"), of("", "."))
	for _, member := range of("uid", "gid") {
		r.spellings(member, "1 to 10 digits", `secrets=[{"secret":"s","file":{"name":"a","`+member+`":%s}}]`, "$.secrets[0].file."+member,
			of("0", "0033", "9999999999"), of("", "root", "-1", "12345678901"))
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
}
