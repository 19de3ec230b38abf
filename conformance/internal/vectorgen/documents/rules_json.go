package documents

import (
	"fmt"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

const smallestKind = "action-result-response"

// ignoring returns a valid open document with one unknown member, x.
func ignoring(value string) string { return `{"accepted":true,"x":` + value + `}` }

func jsonRules() []vector.Vector {
	var s suite
	for _, c := range [][2]string{
		{"empty", ""}, {"only-space", " \n"}, {"only-mark", "\ufeff"},
		{"two-marks", "\ufeff\ufeff" + ignoring("1")}, {"mark-after-space", " \ufeff" + ignoring("1")},
		{"cut-short", `{"accepted":true`}, {"second-value", ignoring("1") + "{}"}, {"trailing-text", ignoring("1") + " x"},
		{"trailing-nul", ignoring("1") + "\x00"}, {"trailing-comma", `{"accepted":true,}`}, {"trailing-comma-in-array", ignoring("[1,]")},
		{"missing-comma", ignoring("[1 2]")}, {"missing-colon", `{"accepted" true}`}, {"crossed-brackets", ignoring("[1}")},
		{"bare-name", `{accepted:true}`}, {"number-as-name", ignoring("{1:2}")}, {"single-quotes", ignoring("'a'")},
		{"comment", ignoring("1/**/")}, {"form-feed", ignoring("\f1")}, {"no-break-space", ignoring("\u00a01")},
		{"upper-case-true", `{"accepted":True}`}, {"nan", ignoring("NaN")}, {"infinity", ignoring("Infinity")},
		{"leading-zero", ignoring("01")}, {"plus-sign", ignoring("+1")}, {"bare-minus", ignoring("-")}, {"hex", ignoring("0x1")},
		{"no-fraction-digits", ignoring("1.")}, {"no-whole-digits", ignoring(".5")}, {"no-exponent-digits", ignoring("1e")},
		{"raw-line-break", ignoring("\"a\nb\"")}, {"raw-tab", ignoring("\"a\tb\"")},
		{"unknown-escape", ignoring(`"\x41"`)}, {"short-escape", ignoring(`"\u41"`)},
		{"high-surrogate", `{"accepted":true,"message":"\ud800"}`}, {"low-surrogate", `{"accepted":true,"message":"\udc00"}`},
		{"two-high-surrogates", ignoring(`"\ud800\ud800"`)}, {"swapped-surrogates", ignoring(`"\udc00\ud800"`)},
		{"surrogate-then-letter", ignoring(`"\ud800\u0041"`)}, {"surrogate-in-ignored", ignoring(`["\ud800"]`)},
		{"surrogate-in-name", ignoring(`{"\ud800":1}`)},
		{"byte-ff", "{\"accepted\":true,\"message\":\"\xff\"}"}, {"byte-ff-in-ignored", ignoring("\"\xff\"")},
		{"byte-ff-in-name", ignoring("{\"\xff\":1}")}, {"overlong-utf8", ignoring("\"\xc0\xaf\"")},
		{"surrogate-in-utf8", ignoring("\"\xed\xa0\x80\"")}, {"beyond-unicode", ignoring("\"\xf4\x90\x80\x80\"")},
		{"cut-utf8", ignoring("\"\xe2\x82\"")}, {"utf16", "\xff\xfe{\x00}\x00"},
	} {
		s.text("syntax:"+c[0], "not one JSON value in UTF-8", smallestKind, c[1], at("$", "syntax"))
	}

	for _, c := range [][2]string{
		{"byte-order-mark", "\ufeff" + ignoring("1")}, {"white-space", " \t\r\n{ \"accepted\"\r\n:\ttrue }\r\n"},
		{"member-order", `{"message":"m","accepted":false}`}, {"escaped-name", `{"\u0061ccepted":true}`},
		{"every-escape", `{"accepted":true,"message":"\"\\\/\b\f\n\r\t\u00E9\u0000"}`},
		{"surrogate-pair", `{"accepted":true,"message":"\ud83d\udc33"}`}, {"escaped-backslash", `{"accepted":true,"message":"\\ud800"}`},
		{"replacement-character", "{\"accepted\":true,\"message\":\"\ufffd\uffff\"}"},
		{"ignored-null", ignoring("null")}, {"ignored-huge-number", ignoring("1e999")},
		{"same-name-in-two-objects", ignoring(`[{"a":1},{"a":{"a":1}}]`)}, {"names-differ-in-case", `{"accepted":true,"ACCEPTED":1}`},
		{"names-differ-in-normal-form", ignoring("{\"\u00e9\":1,\"e\u0301\":2}")}, {"proto", `{"accepted":true,"__proto__":{"message":1}}`},
	} {
		s.text("valid:"+c[0], "JSON that must be accepted", smallestKind, c[1], valid)
	}

	for _, c := range [][3]string{
		{"other-value", `{"accepted":false,"accepted":true}`, "$.accepted"},
		{"first-is-wrong", `{"accepted":1,"accepted":true}`, "$.accepted"},
		{"after-unescaping", `{"accepted":true,"\u0061ccepted":true}`, "$.accepted"},
		{"ignored", `{"accepted":true,"x":1,"x":1}`, "$.x"},
		{"inside-ignored", ignoring(`[0,{"a":{"b":1,"c":2,"\u0062":3}}]`), "$.x[1].a.b"},
		{"proto", `{"accepted":true,"__proto__":1,"__proto__":1}`, "$.__proto__"},
		{"odd-name", ignoring(`{"a b":{"":1,"":2}}`), `$.x["a b"][""]`},
	} {
		s.text("duplicate:"+c[0], "one name twice in an object", smallestKind, c[1], at(c[2], "duplicate-member"))
	}

	for _, c := range [][2]string{{"string", `"x"`}, {"number", "1"}, {"boolean", "true"}} {
		s.text("root:"+c[0], "a document is an object", smallestKind, c[1], at("$", "type"))
	}
	s.text("case:only-other-case", "names are case-sensitive", smallestKind, `{"Accepted":true}`, at("$.accepted", "required"))
	s.validate("case:both", "names are case-sensitive", "observation-v2-request",
		authenticated(req("observation", worker())).set("$.NODEID", `"b"`), at("$.NODEID", "unknown-member"))
	s.text("proto:inherited", "a member is not inherited", smallestKind, `{"__proto__":{"accepted":true}}`, at("$.accepted", "required"))

	s.paths()
	s.limits()
	return s
}

func (s *suite) paths() {
	for _, c := range [][3]string{
		{"plain", "A_z9", "$.A_z9"}, {"digits", "123", "$.123"}, {"constructor", "constructor", "$.constructor"},
		{"proto", "__proto__", "$.__proto__"}, {"empty", "", `$[""]`}, {"dash", "a-b", `$["a-b"]`}, {"dot", "a.b", `$["a.b"]`},
		{"not-ascii", "é🐳", `$["é🐳"]`}, {"escapes", "\"\\\n\x1f", `$["\"\\\n\u001f"]`}, {"no-html-escapes", "</>\u2028", "$[\"</>\u2028\"]"},
		{"final-line-break", "a\n", `$["a\n"]`},
	} {
		document := worker()
		document.kids = append(document.kids, &node{name: c[1], text: "1"})
		s.validate("path:"+c[0], "how a path spells a name", "observation-v2", document, at(c[2], "unknown-member"))
	}
}

func (s *suite) limits() {
	const why = "64 objects and arrays may nest, the root among them"
	for over, rule := range []string{"", "limit"} {
		depth := 64 + over
		nest := func(open, inner, closing string) string {
			return ignoring(strings.Repeat(open, depth-1) + inner + strings.Repeat(closing, depth-1))
		}
		s.text(fmt.Sprint("depth:arrays-", depth), why, smallestKind, nest("[", "", "]"), at("$", rule))
		s.text(fmt.Sprint("depth:objects-", depth), why, smallestKind, nest(`{"a":`, "1", "}"), at("$", rule))
	}
	s.text("depth:in-wrong-type", why, smallestKind, `{"accepted":`+strings.Repeat("[", 64)+strings.Repeat("]", 64)+`}`, at("$", "limit"))

	crowded, all := worker(), []problem(nil)
	for i := range 100 {
		path := fmt.Sprint("$.x", i)
		crowded, all = crowded.set(path, "1"), append(all, problem{path, "unknown-member"})
	}
	s.validate("problems:100", "100 problems are all listed", "observation-v2", crowded, all)
	s.validate("problems:101", "after 100 problems the list ends with a limit", "observation-v2", crowded.set("$.x100", "1"), at("$", "limit"))
}
