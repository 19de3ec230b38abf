package main

import "strings"

// Go cannot instantiate a generic function from a reflect.Type, so these files spell the table's types out.

func (m *model) constraint() *file {
	var types []string
	for _, k := range m.kinds {
		types = append(types, k.Type.String())
	}
	f := &file{pkg: "validate"}
	f.line("\n// Document is the set of contract types that can be parsed, validated and encoded on their own.")
	f.line("type Document interface {\n%s\n}", strings.Join(types, " |\n"))
	return f
}

// instances writes a list of the kinds for a package that has a type Kind and a function of[T].
func (m *model) instances(pkg string) *file {
	f := &file{pkg: pkg}
	f.line("\nfunc wireKinds() []Kind {\nreturn []Kind{")
	for _, k := range m.kinds {
		f.line("of[%v](),", k.Type)
	}
	f.line("}\n}")
	return f
}
