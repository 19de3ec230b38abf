package validate

import (
	"maps"
	"reflect"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/swarmpact/swarmpact/internal/kind"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// Register makes v run [Check] on every document that it meets, at the top or inside your own structs,
// and the rules that apply to a part on its own, such as a contract.Target. The checks are struct-level,
// so they work whatever tag name v reads, gin's "binding" among them. As with any registration, call it
// before v is in use.
//
// It covers swarmspec.Descriptor too, once that package is initialized: that is always so from main on,
// and in any package that imports it.
//
// Each problem becomes a validator.FieldError:
//
//	Field        the problem's path without "$.", such as "sample.memoryUsedMB"
//	StructField  the same path in Go names, such as "Sample.MemoryUsedMB"
//	Tag          its rule
//	Param        its message
//	Value        empty, so that no secret reaches a log
//
// The checks see the decoded value. What a lenient decoder has already dropped or repaired, such as a
// repeated or unknown member, only [Parse] can refuse.
func Register(v *validator.Validate) {
	checks := maps.Clone(kind.Extra)
	for _, s := range kind.Objects(kind.All...) {
		checks[s.Type] = checkAny
	}
	for typ, check := range checks {
		v.RegisterStructValidation(func(level validator.StructLevel) {
			current, parent := level.Current(), reflect.Indirect(level.Parent())
			if !current.Field(0).CanInterface() { // an unexported field of the caller's, which reflection cannot copy
				return
			}
			// The validator visits nested structs too, and the check of their parent covers them.
			if parent.IsValid() && parent.Type() != typ && checks[parent.Type()] != nil {
				return
			}
			pointer := reflect.New(typ)
			for i := range current.NumField() { // one by one, since a struct embedded under an unexported name cannot be read whole
				pointer.Elem().Field(i).Set(current.Field(i))
			}
			report := check(pointer.Interface())
			for _, p := range report.Problems() {
				level.ReportError("", strings.TrimPrefix(p.Path, "$."), wire.ShapeOf(typ).GoPath(p.Path), p.Rule, p.Message)
			}
		}, reflect.Zero(typ).Interface())
	}
}

// checkAny is [Check] for a pointer to a document, or to a part of one.
func checkAny(pointer any) wire.Report {
	p := newPass()
	defer p.release()
	if p.writer.Encode(pointer) == nil {
		p.writer.Reset()
		p.checker.Report = wire.Check(pointer, wire.Options{})
	}
	p.checker.Any(pointer)
	return p.checker.Report
}
