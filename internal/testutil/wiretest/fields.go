package wiretest

import (
	"reflect"

	"github.com/swarmpact/swarmpact/contract"
)

// EachField calls visit for every scalar field at any depth of the struct that pointer points to, and
// undoes what visit changed. It goes by the Go type alone, so it finds a field that nothing else knows
// of. A nil pointer or an empty slice on the way gets a zero element for the time of the visit.
func EachField(pointer any, visit func(name string, field reflect.Value)) {
	eachField("", reflect.ValueOf(pointer).Elem(), visit)
}

func eachField(name string, v reflect.Value, visit func(string, reflect.Value)) {
	before := reflect.New(v.Type()).Elem()
	before.Set(v)
	defer v.Set(before)
	switch {
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		eachField(name, v.Elem(), visit)
	case v.Kind() == reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		eachField(name, v.Index(0), visit)
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[contract.WireSecret]():
		for field, value := range v.Fields() {
			eachField(name+"."+field.Name, value, visit)
		}
	default:
		visit(name, v)
	}
}

// Change gives a scalar field another value, which is not zero unless the field is a true bool.
func Change(field reflect.Value) {
	switch {
	case field.Kind() == reflect.Bool:
		field.SetBool(!field.Bool())
	case field.CanInt():
		field.SetInt(field.Int() + 1)
	case field.CanFloat():
		field.SetFloat(field.Float() + 1)
	default:
		SetText(field, "changed")
	}
}
