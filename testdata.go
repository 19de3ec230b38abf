package swarmpact

import (
	"embed"
	"io/fs"
)

//go:embed testdata
var testdata embed.FS

// Testdata returns the module's test data, for your own tests:
//
//	vectors/   the golden vectors, each file a JSON array
//	schemas/   a JSON Schema for each kind of document
//	captures/  answers of a real Docker Swarm, one folder a scenario
//	registry/  the worker registry's golden scenarios
//
// The file openapi.json describes the controller's endpoints in OpenAPI 3.1.
func Testdata() fs.FS {
	sub, _ := fs.Sub(testdata, "testdata") // it fails only for an invalid name
	return sub
}
