package wire

import (
	"fmt"
	"strconv"
)

// pattern is a named string rule: a format, and a regular expression that the string must match as well.
//
// The expression goes into the schemas, so it must mean the same in Go and in JavaScript. Each next
// character should decide which branch matches, or Go takes seconds over 16 MiB.
type pattern struct {
	format, expression, must string
}

const portNumber = `([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])` // 1 to 65535

// The engine splits a placement constraint at its operator, trims Unicode white space from both sides, and
// matches each side without regard to case. That lets U+017F and U+212A pass, which fold to s and k.
const (
	wideSpaces      = "\u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
	anySpaces       = `[\t-\r ` + wideSpaces + `]*`
	foldedLetters   = "\u017f\u212a"
	constraintKey   = `[A-Za-z` + foldedLetters + `_][A-Za-z` + foldedLetters + `0-9_.-]+`
	valueCharacters = `A-Z\[\\\]^_a-z` + foldedLetters + `0-9:.*()?+$|/-`
	constraintValue = `[` + valueCharacters + `][\t\n\f\r ` + valueCharacters + `]*`
	trailingSpaces  = `([\v` + wideSpaces + `]` + anySpaces + `)?` // starts with a space that a value cannot hold
)

var patterns = map[string]pattern{
	// A service's name is also a DNS label.
	"serviceName": {"name", `^[A-Za-z0-9]([A-Za-z0-9_-]{0,61}[A-Za-z0-9])?$`,
		"must be 1 to 63 of A-Z a-z 0-9 - _, with a letter or digit at each end"},

	// These three give only the outline of a reference. Package swarmspec parses it in full.
	"image":       {"text", `^[!-~]+$`, "must be an image reference"},
	"imageDigest": {"text", `^[^@]+@sha256:[0-9a-f]{64}$`, "must be repository@sha256:… without a tag"},
	"imageTag":    {"text", `^[^@]+:[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$`, "must be repository:tag without a digest"},

	// A published port, such as "8080:80" or "5353:53/udp".
	"port": {"text", `^` + portNumber + `:` + portNumber + `(/tcp|/udp|/sctp)?$`,
		"must be published:target, each from 1 to 65535, and optionally /tcp, /udp or /sctp"},

	// A placement constraint, such as "node.role==worker".
	"constraint": {"text", `^` + anySpaces + constraintKey + anySpaces + `[=!]=` + anySpaces + constraintValue + trailingSpaces + `$`,
		"must be key==value or key!=value, the key two or more of A-Z a-z 0-9 _ . - and starting with a letter or _, " +
			`the value of those, white space and : * ( ) ? + [ ] \ ^ $ | /`},

	// The kernel ends an argument or a path at a NUL.
	"argument": {"text", `^[^\x00]*$`, "must have no NUL character"},
	"filePath": {"text", `^[^\x00]+$`, "must be a path: not empty, and without a NUL character"},

	// The engine would expand {{ as a template.
	"mountPath": {"text", `^/[^{\x00]*(\{([^{\x00]+|$))*$`, "must start with /, and have no {{ and no NUL character"},

	// A user or a group, by number.
	"owner": {"text", `^[0-9]{1,10}$`, "must be 1 to 10 digits"},
}

// hints holds what the message about an integer out of range adds.
var hints = map[string]func(value int64) string{"fileMode": octalHint, "milliseconds": unitHint}

// unitHint helps someone who wrote nanoseconds, as Docker's API takes them.
func unitHint(value int64) string {
	if meant := value / 1e6; meant >= 100 {
		return fmt.Sprintf(", in milliseconds: for %d nanoseconds, write %d", value, meant)
	}
	return ", in milliseconds"
}

// octalHint helps someone who wrote a file mode as chmod takes it.
func octalHint(value int64) string {
	if meant, err := strconv.ParseUint(strconv.FormatInt(value, 10), 8, 9); err == nil {
		return fmt.Sprintf("; the number is decimal, and octal %d is %d", value, meant)
	}
	return "; the number is decimal"
}
