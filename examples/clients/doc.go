// Package clients is a client of the controller that oapi-codegen generates from the OpenAPI document. It uses none
// of swarmpact's Go code. Run go generate, and then go test.
package clients

//go:generate go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0 -package clients -generate types,client -o client_gen.go ../../testdata/openapi.json
