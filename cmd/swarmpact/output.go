package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/swarmpact/swarmpact/validate"
)

// printJSON writes a value and a line break; on one line when indent is empty.
func printJSON(out io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

// problemsIn returns the problems that err holds, as a list that is never nil.
func problemsIn(err error) validate.Problems {
	found, _ := errors.AsType[validate.Problems](err)
	return append(validate.Problems{}, found...)
}

// printProblems writes one line for each problem of the named file.
func printProblems(out io.Writer, name string, problems validate.Problems) {
	for _, p := range problems {
		fmt.Fprintf(out, "%s: %s (%s)\n", displayName(name), p, p.Rule)
	}
}
