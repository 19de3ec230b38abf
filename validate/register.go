package validate

import (
	"maps"
	"reflect"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// Register makes v run [Check], in place of the validate tags, on every document or part of one that it meets,
// and likewise on a swarmspec.Descriptor once that package is initialized. It works with any tag name, such as
// gin's "binding". Call it before v is first used.
//
// Each problem becomes a validator.FieldError:
//
//	Field        its path without "$.", such as "sample.memoryUsedMB"
//	StructField  the same in Go names, such as "Sample.MemoryUsedMB"
//	Tag          its rule
//	Param        its message
//	Value        empty
//
// Only [Parse] sees what a lenient decoder drops, such as a duplicate or unknown member.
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
