package documents

import (
	"fmt"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// probe tries values in one member, for the finer points of its type.
func (s *suite) probe(typeName, why, kind string, document *node, path string, trials ...trial) {
	for _, t := range trials {
		s.validate(typeName+":"+t.label, why, kind, document.around(path).set(path, t.text), at(path, t.rule))
	}
}

// refusing returns a trial of the format for each character.
func refusing(format, characters string) []trial {
	var trials []trial
	for _, c := range characters {
		trials = append(trials, bad(fmt.Sprintf("U+%04X", c), fmt.Sprintf(format, c)))
	}
	return trials
}

func stringRules() []vector.Vector {
	var s suite
	s.probe("id", "1 to 128 of A-Z a-z 0-9 . _ : -", "node-action", action(0), "$.id", append(refusing("a%cb", " ,/;@[^`{\x00é٣\u212a"),
		good("every-character", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._:-"),
		trial{"escaped", `"\u0061"`, ""}, bad("final-line-break", "a\n"), bad("second-line", "a\nb"), bad("leading-space", " a"))...)

	var printable strings.Builder
	for c := '!'; c <= '~'; c++ {
		printable.WriteRune(c)
	}
	s.probe("token", "1 to 4,096 characters from ! to ~", "action-result-request", actionResult(), "$.nodeToken",
		append(refusing("a%cb", "\t \x7fé"), good("every-character", printable.String()), bad("final-line-break", "a\n"))...)

	s.probe("name", "1 to 255 code points, none of U+0000 to U+001F or U+007F", "service-runtime-info", serviceRuntime(0), "$.name",
		append(refusing("a%cb", "\x00\x1f\x7f"), good("only-space", " "), good("other-controls", "~\u0080\u0085\u009f\u2028\ufeff"),
			good("two-byte-255", strings.Repeat("é", 255)), good("emoji-255", strings.Repeat("🐳", 255)),
			bad("emoji-256", strings.Repeat("🐳", 256)), bad("combining-256", strings.Repeat("e\u0301", 128)),
			trial{"escaped-255", `"` + strings.Repeat(`\u0061`, 255) + `"`, ""}, bad("final-line-break", "a\n"))...)

	longest := strings.Repeat("a", 32)
	s.probe("platform", "two or three parts, each 1 to 32 of a-z 0-9 .", "target-set", readySet(), "$.targets[0].platform",
		append(refusing("linux/a%cb", "-_:`{ "), good("parts-1", "a/b/c"), good("parts-32", longest+"/"+longest+"/"+longest),
			good("every-character", "abcdefghijklmnopqrstuvwxyz/0123456789."), good("unknown", "unknown/unknown"),
			bad("os-33", longest+"a/b"), bad("arch-33", "a/"+longest+"a"), bad("variant-33", "a/b/"+longest+"a"),
			bad("empty", ""), bad("one-part", "a"), bad("os-0", "/b"), bad("arch-0", "a//c"), bad("variant-0", "a/b/"), bad("four-parts", "a/b/c/d"),
			bad("final-line-break", "linux/amd64\n"))...)

	s.probe("digest", "sha256: and 64 of 0-9 a-f", "observation-v2-response", acceptedReceipt(), "$.observationDigest",
		append(refusing(someDigest[:70]+"%c", "/:`g"), bad("empty", ""), bad("no-prefix", someDigest[7:]),
			bad("other-algorithm", "sha512:"+someDigest[7:]), bad("upper-case-prefix", "SHA256:"+someDigest[7:]),
			bad("final-line-break", someDigest+"\n"))...)

	s.probe("enum", "an enum is compared exactly, after unescaping", "node-action", action(0), "$.status",
		trial{"escaped", `"\u0070ending"`, ""}, trial{"final-line-break", `"pending\n"`, "enum"},
		trial{"prefix", `"pend"`, "enum"}, trial{"two", `"pending running"`, "enum"}, trial{"inherited", `"toString"`, "enum"})
	return s
}

func numberRules() []vector.Vector {
	var s suite
	const nearest = "a number means the nearest double"
	s.probe("count", nearest, "node-metrics", nodeMetrics(), "$.containerCount",
		trial{"point-zero", "1.0", ""}, trial{"exponent", "1e0", ""}, trial{"upper-case-exponent", "1E+2", ""},
		trial{"scaled-down", "100e-2", ""}, trial{"scaled-up", "0.25e2", ""}, trial{"minus-zero", "-0", ""},
		trial{"minus-zero-point-zero", "-0.0", ""}, trial{"underflow", "1e-400", ""}, trial{"negative-underflow", "-1e-400", ""},
		trial{"rounds-to-integer", "1.00000000000000000001", ""}, trial{"least-fraction", "1.0000000000000002", "type"},
		trial{"negative-fraction", "-1.5", "type"}, trial{"tiny", "5e-324", "type"},
		trial{"rounds-down-to-highest", largest + ".4", ""}, trial{"rounds-up-past-highest", largest + ".5", "range"},
		trial{"2^53", tooLarge, "range"}, trial{"2^53+1", "9007199254740993", "range"}, trial{"2^63", "9223372036854775808", "range"},
		trial{"2^64+1", "18446744073709551617", "range"}, trial{"large-double", "1e300", "range"},
		trial{"overflow", "1e999", "range"}, trial{"negative-overflow", "-1e999", "range"},
		trial{"thousand-digits", "1" + strings.Repeat("0", 1000) + "e-1000", ""}, trial{"boolean", "true", "type"})
	s.probe("sequence", nearest, "observation-v2", worker(), "$.observationSequence",
		trial{"minus-zero", "-0", "range"}, trial{"underflow", "1e-400", "range"}, trial{"rounds-up-to-1", "0.99999999999999999999", ""},
		trial{"thousand-digits", "1" + strings.Repeat("0", 1000) + "e-1000", ""})
	s.probe("constant", nearest, "observation-v2", worker(), "$.schemaVersion",
		trial{"point-zero", "2.0", ""}, trial{"exponent", "20e-1", ""}, trial{"2^32+2", "4294967298", "enum"})
	s.probe("amount", "a finite number, 0 or more", "node-metrics", nodeMetrics(), "$.cpuUsagePercent",
		trial{"above-100", "6400", ""}, trial{"minus-zero", "-0.0", ""}, trial{"negative-underflow", "-1e-400", ""},
		trial{"above-2^53", "9007199254740993", ""}, trial{"negative-overflow", "-1e999", "range"}, trial{"boolean", "false", "type"})
	return s
}
