package wiretest

import (
	"encoding/json"
	"io/fs"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/swarmpact/swarmpact"
)

// Documents returns the documents, valid or not, of the validate vectors, by the name of their kind.
func Documents(tb testing.TB) map[string][][]byte {
	names, err := fs.Glob(swarmpact.Testdata(), "vectors/validate-*.json")
	if err != nil || len(names) == 0 {
		tb.Fatal("no vector files: ", err)
	}
	documents := map[string][][]byte{}
	for _, name := range names {
		var vectors []struct {
			Request struct {
				Kind, Document string
				DocumentBase64 []byte
			}
		}
		if err := json.Unmarshal(must(fs.ReadFile(swarmpact.Testdata(), name)), &vectors); err != nil {
			tb.Fatal(name, ": ", err)
		}
		for _, v := range vectors {
			documents[v.Request.Kind] = append(documents[v.Request.Kind], append(v.Request.DocumentBase64, v.Request.Document...))
		}
	}
	return documents
}

var (
	scalar = regexp.MustCompile(`"(\\.|[^"\\])*"|[-+.\w]+`)
	member = regexp.MustCompile(`"\w+":("(\\.|[^"\\])*"|[-+.\w]+)`)

	fragments = []string{
		" ", "\t", "\r\n", "\f", "\x00", "\x7f", "\xff", "\xc3", "é", "\ufeff", `"`, `\`, `\"`, `\\`, `\/`, `\n`, `\u0061`, `\u007f`, `\ud83d`, `\ud83d\udc33`,
		",", ":", "{", "}", "[", "]", "/", "-", "+", ".", "0", "9", "e", "E1", ".0", "a", "A",
	}
	values = []string{
		"null", "true", "false", "{}", "[]", "[{}]", `""`, `"a"`, `"a/b"`, `"a\/b"`, `"member"`, `"unknown"`, `"ready"`, `"rejected"`,
		"0", "-0", "00", "1", "2", "-1", "1.0", "1.", "1e0", "1e", "0.1", "1e-400", "1e400", "123456789012345.6", "0.30000000000000004",
		"9007199254740991", "9007199254740992", "18446744073709551617", "4294967298",
		`{"a":1,"a":2}`, `{"a":1,"\u0061":2}`, `{"a":[1,{"b":null}],"b":"é"}`, `[1,]`, `{"a":1,}`,
		strings.Repeat("[", 9) + strings.Repeat("]", 9), strings.Repeat("[", 64) + strings.Repeat("]", 64),
	}
)

// Mutate returns a JSON text with one small change, which may or may not leave it valid.
func Mutate(random *rand.Rand, text []byte) []byte {
	one := func(list []string) string { return list[random.IntN(len(list))] }
	find := func(pattern *regexp.Regexp) (start, end int) {
		from := random.IntN(len(text) + 1)
		if at := pattern.FindIndex(text[from:]); at != nil {
			return from + at[0], from + at[1]
		}
		return from, from
	}
	splice := func(start, end int, with string) []byte { return slices.Concat(text[:start], []byte(with), text[end:]) }

	at := random.IntN(len(text) + 1)
	next := min(at+1, len(text))
	switch random.IntN(9) {
	case 0:
		return splice(at, at, one(fragments))
	case 1:
		return splice(at, next, one(fragments))
	case 2:
		return splice(at, next, "")
	case 3: // at the edge of a token
		start, end := find(scalar)
		at = []int{start, end}[random.IntN(2)]
		return splice(at, at, one(fragments))
	case 4: // another value
		start, end := find(member)
		return splice(start+slices.Index(text[start:end], ':')+1, end, one(values))
	case 5: // an undeclared member
		start, _ := find(member)
		return splice(start, start, one([]string{`"x":`, `"y":`, `"\u0078":`, `"nodeI\u0064":`})+one(values)+",")
	case 6: // a member left out
		start, end := find(member)
		return splice(start, min(end+1, len(text)), "")
	case 7: // a member copied, to its own object or another
		start, end := find(member)
		to, _ := find(member)
		return splice(to, to, string(text[start:end])+",")
	}
	start, end := find(member) // two members exchanged
	if other := member.FindIndex(text[end:]); other != nil {
		return splice(start, end+other[1], string(slices.Concat(text[end+other[0]:end+other[1]], text[end:end+other[0]], text[start:end])))
	}
	return text[:at]
}
