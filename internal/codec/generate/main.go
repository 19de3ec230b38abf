// Command generate writes the code that follows from the struct tags and the table of kinds. Run it with
// "go generate ./internal/codec".
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/swarmpact/swarmpact/internal/document"
)

func main() {
	files, err := generate(document.All)
	if err != nil {
		log.Fatal(err)
	}
	for name, source := range files {
		if err := os.WriteFile(filepath.Join("..", "..", name), source, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns every generated file, by its path from the module's root.
func generate(kinds []*document.Kind) (map[string][]byte, error) {
	m, err := newModel(kinds)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name, f := range map[string]*file{
		"contract/marshal_gen.go":                m.marshalers(),
		"contract/values_gen.go":                 m.enums(),
		"contract/logvalue_gen.go":               m.logValues(),
		"internal/codec/decode_gen.go":           m.decoders(),
		"internal/codec/check_gen.go":            m.checks(),
		"internal/codec/encode_gen.go":           m.encoders(),
		"internal/codec/digest_gen.go":           m.digests(),
		"validate/document_gen.go":               m.constraint(),
		"validate/kinds_gen_test.go":             m.instances("validate_test"),
		"conformance/internal/kind/kinds_gen.go": m.instances("kind"),
	} {
		if files[name], err = f.source(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return files, nil
}
