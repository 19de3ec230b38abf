package swarmpact_test

import (
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/swarmpact/swarmpact"
)

func ExampleTestdata() {
	data, _ := fs.ReadFile(swarmpact.Testdata(), "vectors/examples.json")
	var vectors []struct{ Name, Why string }
	if err := json.Unmarshal(data, &vectors); err == nil {
		fmt.Printf("%s: %s\n", vectors[4].Name, vectors[4].Why)
	}
	// Output: target-set: generation and times are left out
}
