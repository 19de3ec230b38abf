package main

import (
	"encoding/json"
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

// printProblems writes one line for each problem of the named file.
func printProblems(out io.Writer, name string, problems validate.Problems) {
	for _, p := range problems {
		fmt.Fprintf(out, "%s: %s (%s)\n", displayName(name), p, p.Rule)
	}
}
