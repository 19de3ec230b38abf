package redisbackend_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/registry"
)

// The names are few, so that calls collide, and awkward for a locale, a Lua
// pattern or a JSON encoder.
var (
	sessionIDs = []string{"s1", "s10", "S2", "_s", "é", ",", "%d]"}
	clientIDs  = []string{"a", "B", "c-1", "🐝"}
	hostnames  = []string{"h", "h", "h", "since"}
	namespaces = []string{"/", "/a", "/B", "/a/%1", "/🐝"}
	envs       = []string{"blue", "blue", "green", "a/b"}
	epochs     = []string{"0", "1", "2", "3", "1700000000000123", "1700000000000124", "9007199254740991"}
	metadata   = []string{
		`[]`, `{}`, `null`, `false`, `-0.10E+2`, `1e999`, `"a/b\/\"}\\"`, `"🐝\ud83d\udc1d\u0000"`, `1700000000000123456789`,
		`{"z":[],"metadata":{"a":"]}"},"z":1,"expiresAt":1}`, "[ 1,\n\t{ \"k\" : true } ]",
		strings.Repeat("[", 63) + strings.Repeat("]", 63),
	}
	junk = []string{
		"", " ", "0", "-1", "1.5", "1e3", "007", "9007199254740992", "1000000000000000", "null", "[]", "{}", "{", "x", "h/a", `"`, `["s1"`,
		`{"bindings":[],"epochs":{}}`, `{"deadline":"1","drainAt":-0}`, `{"epoch":1,"since":2}`, strings.Repeat("n", 256),
	}
	splinters = []string{
		"", `"`, `\`, ",", ":", "{", "}", "[", "]", " ", "\n", "\x00", "\x7f", "\xff", "\xc3", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xc0\xaf",
		"0", "-", "+", ".", "e", "x", "A", "/", "é", "NaN", `\u0041`, `\ud800`, `\udc00`, `\q`,
	}
)

// generator makes random script calls, most of them from earlier replies.
type generator struct {
	*rand.Rand
	prefix  string
	now     int64
	grants  [][]string // register's replies
	reports []string   // bucket 0's heartbeat replies
}

func oneOf[T any](g *generator, values []T) T { return values[g.IntN(len(values))] }

func (g *generator) time(spread int64) string {
	return strconv.FormatInt(g.now+100*(g.Int64N(2*spread+1)-spread), 10)
}

func (g *generator) field() string { return oneOf(g, hostnames) + oneOf(g, namespaces) }

// record spells a registration as some JSON encoder might.
func (g *generator) record() string {
	var list []string
	for _, i := range g.Perm(len(namespaces))[:1+g.IntN(3)] {
		list = append(list, `"`+namespaces[i]+`"`)
	}
	members := []string{
		`"sessionId":"` + oneOf(g, sessionIDs) + `"`, `"clientId":"` + oneOf(g, clientIDs) + `"`,
		`"hostname":"` + oneOf(g, hostnames) + `"`, `"env":"` + oneOf(g, envs) + `"`, `"namespaces":[` + strings.Join(list, ",") + `]`,
	}
	if g.IntN(2) == 0 {
		members = append(members, `"metadata":`+oneOf(g, metadata))
	}
	if g.IntN(4) > 0 {
		return "{" + strings.Join(members, ",") + "}"
	}
	members = append(members, oneOf(g, []string{`"extra" : {"metadata":1}`, `"met\u0061data" : ` + oneOf(g, metadata), `"env":"a\/b"`}))
	g.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return " { " + strings.Join(members, " ,\n") + " }\r\n"
}

// grant returns a recent record with a new lease, and its entries.
func (g *generator) grant() (record, entries string) {
	reply := oneOf(g, g.grants[max(0, len(g.grants)-6):])
	head := reply[1][:strings.LastIndex(reply[1], `,"draining":`)]
	return fmt.Sprintf(`%s,"draining":%t,"expiresAt":%s}`, head, g.IntN(5) == 0, g.time(10)), reply[2]
}

func (g *generator) call() registry.Call {
	g.now += 100 * oneOf(g, []int64{0, 0, 0, 0, 0, 1, 1, 2, 5})
	now, lease := g.time(2), oneOf(g, []string{"1000", "1000", "300"})
	bucket := strconv.Itoa(g.IntN(3))
	var script string
	var args []string
	switch n := g.IntN(114); {
	case n < 28 || len(g.grants) == 0:
		bucket, script, args = "0", "register", []string{g.record(), now, lease, oneOf(g, []string{"0", "0", "1"}), oneOf(g, epochs)}
	case n < 45:
		record, entries := g.grant()
		bucket, script, args = strconv.Itoa(1+g.IntN(2)), "mirror", []string{record, now, lease, entries}
	case n < 68:
		record, _ := g.grant()
		script, args = "heartbeat", []string{record, now, ""}
		if bucket != "0" && len(g.reports) > 0 {
			args[2] = oneOf(g, g.reports[max(0, len(g.reports)-4):])
		}
	case n < 76:
		script, args = "gc", []string{now, lease}
	case n < 85:
		script, args = "nsWorkers", []string{g.field(), oneOf(g, sessionIDs), oneOf(g, []string{"add", "remove"}), now}
	case n < 90:
		script, args = "close", []string{oneOf(g, sessionIDs)}
	case n < 93:
		script, args = "lookup", []string{g.field()}
	case n < 94:
		script = "list"
	case n < 95:
		bucket, script, args = "0", "client:"+oneOf(g, allHashes[4:]), []string{oneOf(g, clientIDs)}
	case n < 98:
		bucket, script, args = "0", "drain", []string{oneOf(g, clientIDs), now, oneOf(g, []string{g.time(15), ""})}
	case n < 100:
		bucket, script, args = "0", "checkin", []string{oneOf(g, clientIDs)}
	case n < 104:
		tokens := []string{"", "", "t1", "t2"}
		bucket, script = "0", "swap:"+oneOf(g, allHashes[5:])
		for _, member := range []string{"gone " + oneOf(g, clientIDs), "current"}[:g.IntN(3)] {
			args = append(args, member, oneOf(g, tokens), oneOf(g, tokens))
		}
	default:
		script, args = "prune", append([]string{now, lease}, g.pruneStep()...)
	}
	if len(args) > 0 && g.IntN(8) == 0 {
		args = g.spoil(args)
	}
	return callOf(g.prefix, bucket, script, args...)
}

func (g *generator) pruneStep() []string {
	someIDs := sessionIDs[g.IntN(len(sessionIDs)):]
	return oneOf(g, [][]string{
		append([]string{"workers"}, someIDs...),
		{"lists", g.field(), `["` + strings.Join(someIDs, `","`) + `"]`, g.field(), "[]"},
		{"bindings", g.field(), g.field(), g.field()},
		{"clients", oneOf(g, clientIDs), "t1", oneOf(g, clientIDs), "t2"},
	})
}

// spoil drops an argument, replaces one, or edits a few bytes of one.
func (g *generator) spoil(args []string) []string {
	i := oneOf(g, []int{0, len(args) - 1, g.IntN(len(args))})
	switch n := g.IntN(20); {
	case n == 0:
		return args[1:]
	case n < 5:
		args[i] = oneOf(g, junk)
	default:
		at := g.IntN(len(args[i]) + 1)
		args[i] = args[i][:at] + oneOf(g, splinters) + args[i][min(at+g.IntN(2), len(args[i])):]
	}
	return args
}

// corruption returns a stored value that no script would write.
func (g *generator) corruption() (key, field, value string) {
	hash := oneOf(g, allHashes[:5])
	switch field = g.field(); hash {
	case "workers":
		field = oneOf(g, sessionIDs)
	case "client_config":
		field = oneOf(g, []string{"", "undrained "}) + oneOf(g, clientIDs)
	case "ns_workers":
		field += oneOf(g, []string{"", "", " ", " s1"})
	case "bindepochs":
		field = oneOf(g, []string{field, "/" + field, "since", "watermark"})
	}
	return keysOf(g.prefix, strconv.Itoa(g.IntN(3)), hash)[0], field, oneOf(g, junk)
}

func (g *generator) learn(call registry.Call, reply []string) {
	switch {
	case call.Script == registry.ScriptRegister && len(reply) == 3:
		g.grants = append(g.grants, reply)
	case call.Script == registry.ScriptHeartbeat && len(reply) == 1 && reply[0] != "ok":
		g.reports = append(g.reports, reply[0])
	}
}
