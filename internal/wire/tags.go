package wire

import (
	"reflect"
	"sync"
	"unicode/utf8"

	"github.com/go-playground/validator/v10"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// Format is one of the wire's string types. Its exported fields restate the predicate for a schema.
type Format struct {
	Name                 string
	MinLength, MaxLength int    // in code points
	Pattern              string // empty when any character will do

	valid func(string) bool
	must  string
}

var formats = map[string]*Format{
	"id": {"id", 1, rule.MaxID, `^[A-Za-z0-9._:-]*$`, rule.ID,
		"must be 1 to 128 of the characters A-Z a-z 0-9 . _ : -"},
	"token": {"token", 1, rule.MaxToken, `^[!-~]*$`, rule.Token,
		"must be 1 to 4096 ASCII characters from ! to ~"},
	"name": {"name", 1, rule.MaxName, `^[^\x00-\x1f\x7f]*$`, rule.Name,
		"must be 1 to 255 characters, without control characters"},
	"text": {"text", 0, contract.MaxTextLength, "", rule.Text,
		"must be at most 65536 characters"},
	"platform": {"platform", 3, 3*rule.MaxPlatformPart + 2, `^[a-z0-9.]{1,32}(/[a-z0-9.]{1,32}){1,2}$`, rule.Platform,
		"must be os/arch or os/arch/variant, each part 1 to 32 of a-z 0-9 ."},
	"digest": {"digest", 71, 71, `^sha256:[0-9a-f]{64}$`, rule.Digest,
		`must be "sha256:" and 64 lower-case hex digits`},
}

var tagValidator = sync.OnceValue(func() *validator.Validate {
	v := validator.New()
	register := func(tag string, valid validator.Func) {
		if err := v.RegisterValidation(tag, valid); err != nil {
			panic(err)
		}
	}
	for name, format := range formats {
		register(name, func(f validator.FieldLevel) bool { return format.valid(f.Field().String()) })
	}
	register("amount", func(f validator.FieldLevel) bool { return rule.Amount(f.Field().Float()) })
	return v
})

const (
	notUTF8      = "must be valid UTF-8"
	tooLongArray = "must have at most 20000 elements"
	tooWide      = "must have at most 20000 members in any object"
	tooDeep      = "must nest at most 64 objects and arrays"
	tooLarge     = "must be at most 16 MiB"
)

// checkRule runs the rule of s on v itself, not on what v contains.
func (c *cursor) checkRule(s *Shape, v reflect.Value) {
	if s.tag == "" {
		return
	}
	value, text := v.Interface(), ""
	if s.Kind == String {
		text = textOf(s, v)
		value = text
	}
	switch {
	case !utf8.ValidString(text):
		c.problem(RuleFormat, notUTF8)
	case tagValidator().Var(value, s.tag) != nil:
		message := s.must
		if s.hint != nil {
			message += s.hint(v.Int())
		}
		c.problem(s.rule, message)
	case s.Pattern != nil && !s.Pattern.MatchString(text):
		c.problem(RuleFormat, s.mustMatch)
	}
}

func textOf(s *Shape, v reflect.Value) string {
	if s.Secret {
		return v.Interface().(contract.WireSecret).Reveal()
	}
	return v.String()
}
