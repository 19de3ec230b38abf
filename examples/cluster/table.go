package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/swarmpact/swarmpact/contract"
)

func (t *tour) table(rows [][]any) error {
	w := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintf(w, "   %v"+strings.Repeat("\t%v", len(row)-1)+"\n", row...)
	}
	return w.Flush()
}

func short(d contract.Digest) string { return fmt.Sprintf("%.15s", d) }

func describe(set contract.TargetSet) string {
	if set.State != contract.TargetSetStateReady {
		return fmt.Sprintf("%s (%s)", set.State, set.Reason)
	}
	return fmt.Sprintf("%s with %d targets", set.State, len(set.Targets))
}
