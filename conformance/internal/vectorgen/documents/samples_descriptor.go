package documents

import (
	"fmt"
	"slices"
	"strings"
)

// The members of docs/descriptors.md. The finer points of their formats are in the suite
// validate-service-descriptor-rules.

func descriptors() []sample {
	named := func(prefix string) *node { return array(func(i int) *node { return name(nthID(prefix, i)) }) }
	return []sample{
		{"replicated", descriptor()},
		{"job", descriptor().around("$").set("$.ports", "[]").
			put("$.secrets", named("s")).
			put("$.configs", opt("", named("c"))).
			put("$.mode", opt("", union(req("type", tied(enum("global-job")))))).
			put("$.mutableImageReference", opt("", str("app:1", bad("empty", ""), bad("no-tag", "app"))))},
	}
}

func descriptor() *node {
	labels := object(opt("team", text("web")))
	labels.free = true
	return object(
		req("name", str("web", lengths(63, bad("dot", "a.b"))...)),
		req("image", str("app:1", bad("empty", ""), bad("space", "a b"))),
		opt("immutableImageReference", str("app@"+someDigest, bad("empty", ""), bad("no-digest", "app:1"))),
		req("labels", labels),
		req("networks", array(func(i int) *node { return name(nthID("net", i)) })),
		req("networkAlias", text("web")),
		req("secrets", array(fileReference("secret"))),
		opt("configs", array(fileReference("config"))),
		req("ports", array(func(i int) *node { return str(fmt.Sprint(i+1, ":80"), bad("empty", ""), bad("one-number", "80")) })),
		opt("args", nonEmpty(array(func(int) *node { return argument("run") }))),
		opt("mode", union(req("type", tied(enum("replicated"))), req("replicas", count(1)))),
		opt("placement", object(req("constraints", array(func(int) *node {
			return str("node.role==worker", bad("empty", ""), bad("no-operator", "node.role"))
		})))),
		opt("restartPolicy", object(req("condition", enum("none")))),
		opt("accessHostDockerSock", boolean(false)),
		opt("resources", object(
			opt("memorySizeMB", integer("64", 7, mostMillions)),
			opt("volumeMounts", array(func(i int) *node {
				return object(req("hostFsPath", absolute("/srv")), req("containerFsPath", absolute(nthID("/m", i))), opt("readOnly", boolean(true)))
			})))),
		opt("healthcheck", object(
			req("test", nonEmpty(healthTest())),
			opt("intervalMs", duration()),
			opt("timeoutMs", duration()),
			opt("startPeriodMs", duration()),
			opt("retries", integer("3", 0, 1<<31-1)))))
}

// mostMillions is the largest number whose millionfold the engine's 64-bit integers hold.
const mostMillions = (1<<63 - 1) / 1_000_000

// duration is a health check's. Its type's highest value is more than a day.
func duration() *node { return integer("1000", 0, mostMillions).refusing("highest", "range") }

// refusing makes one of a type's good trials break a rule of the member.
func (n *node) refusing(label, rule string) *node {
	n.trials[slices.IndexFunc(n.trials, func(t trial) bool { return t.label == label })].rule = rule
	return n
}

func fileReference(member string) func(int) *node {
	digits := func() *node {
		return str("1000", bad("empty", ""), good("digits-1", "0"), good("digits-10", "1000000000"), bad("digits-11", "10000000000"), bad("name", "root"))
	}
	return func(i int) *node {
		target := str(nthID("f", i), bad("empty", ""), bad("nul", "a\x00"))
		target.longText, target.longRule = letters, "format" // no container holds such a path
		return object(req(member, name(nthID(member, i))), req("file", object(
			req("name", target), opt("uid", digits()), opt("gid", digits()), opt("mode", integer("256", 0, 0o777)))))
	}
}

func argument(s string) *node {
	n := str(s, good("empty", ""), good("any-characters", "a b\n$é"), bad("nul", "a\x00"))
	n.longText = letters
	return n
}

func absolute(path string) *node {
	n := str(path, bad("empty", ""), bad("relative", "srv"), bad("template", "/{{.Node.ID}}"))
	n.longText = func(length int) string { return "/" + strings.Repeat("x", length-1) }
	return n
}

func healthTest() *node {
	test := array(func(i int) *node {
		if i == 0 {
			return str("CMD", good("is-CMD-SHELL", "CMD-SHELL"), bad("other", "RUN"))
		}
		return argument("true")
	})
	test.kids = append(test.kids, test.nth(1).refusing("empty", "format").refusing("any-characters", "format"))
	return test
}
