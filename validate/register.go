package validate

import (
	"maps"
	"reflect"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// Register makes v run [Check] on every document that it validates, whether on its own or inside one of your
// structs. A part of a document, such as a contract.Target, is checked by the rules that apply to that part
// alone. The checks are struct-level, so they work with any tag name, including gin's "binding". Call Register
// before v is first used.
//
// Register also covers swarmspec.Descriptor, provided that package swarmspec is initialized before the call.
// That is always true once main has started, and in any package that imports swarmspec.
//
// Each problem becomes a validator.FieldError:
//
//	Field        the problem's path without "$.", such as "sample.memoryUsedMB"
//	StructField  the same path in Go names, such as "Sample.MemoryUsedMB"
//	Tag          its rule
//	Param        its message
//	Value        empty, so that no secret reaches a log
//
// The checks see the decoded value. They cannot detect what a lenient decoder has already dropped or repaired,
// such as a duplicate or unknown member. Use [Parse] for that.
func Register(v *validator.Validate) {
	checks := maps.Clone(document.Extra)
	for _, s := range document.Objects(document.All...) {
		checks[s.Type] = checkAny
	}
	for typ, check := range checks {
		zero, skipped := reflect.Zero(typ).Interface(), map[string]string{}
		for field := range typ.Fields() {
			skipped[field.Name] = "-" // the check covers the tags too, and would repeat their problems
		}
		v.RegisterStructValidationMapRules(skipped, zero)
		v.RegisterStructValidation(func(level validator.StructLevel) {
			current := level.Current()
			if !current.Field(0).CanInterface() { // an unexported field of the caller's, which reflection cannot copy
				return
			}
			pointer := reflect.New(typ)
			for i := range current.NumField() { // one by one, since a struct embedded under an unexported name cannot be read whole
				pointer.Elem().Field(i).Set(current.Field(i))
			}
			report := check(pointer.Interface())
			for _, p := range report.Problems() {
				level.ReportError("", strings.TrimPrefix(p.Path, "$."), wire.ShapeOf(typ).GoPath(p.Path), string(p.Rule), p.Message)
			}
		}, zero)
	}
}

// checkAny is [Check] for a pointer to a document, or to a part of one.
func checkAny(pointer any) wire.Report {
	p := newPass()
	defer p.release()
	if p.writer.Encode(pointer) == nil {
		p.writer.Reset()
		p.checker.Report = wire.Check(pointer)
	}
	p.checker.Any(pointer)
	return p.checker.Report
}
