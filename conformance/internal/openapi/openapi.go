// Package openapi builds the OpenAPI 3.1 document of the controller's endpoints from the kinds' JSON Schemas.
package openapi

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/conformance/internal/schema"
)

type object = map[string]any

// Document returns the document as an indented file.
func Document() []byte {
	paths, schemas, errors := object{}, object{}, object{}
	for _, e := range endpoint.All() {
		responses := object{"200": object{
			"description": "The protocol's answer, which may be a rejection or a refusal.",
			"content":     content(schemas, e.ResponseKind()),
		}}
		for _, status := range errorStatuses() {
			if status.code != "404" || e.Optional {
				errors[status.name] = status.response
				responses[status.code] = object{"$ref": "#/components/responses/" + status.name}
			}
		}
		paths[e.Path] = object{"post": object{
			"operationId": "post-" + e.Name, // generators name a type after it, which must not be a schema's name
			"summary":     e.Summary,
			"requestBody": object{"required": true, "content": content(schemas, e.RequestKind())},
			"responses":   responses,
		}}
	}
	data, _ := json.MarshalIndent(object{ // maps, lists and finite scalars always marshal
		"openapi": "3.1.0",
		"info": object{
			"title":   "swarmpact controller",
			"version": "1",
			"description": "What a node's agent sends to its controller. A request authenticates with the nodeId and nodeToken in its body. " +
				"A body must pass its schema, and also the rules that docs/conformance.md lists as beyond a schema. " +
				"Each error status has one fixed body, whose content is up to the controller.",
			"license": object{"name": "MIT", "identifier": "MIT"},
		},
		"security":   []any{}, // OpenAPI has no scheme for credentials in a body
		"paths":      paths,
		"components": object{"schemas": schemas, "responses": errors},
	}, "", "  ")
	return append(data, '\n')
}

type errorStatus struct {
	code, name string
	response   object
}

func errorStatuses() []errorStatus {
	return []errorStatus{
		{"400", "Invalid", object{"description": "The request is invalid."}},
		{"401", "Unauthorized", object{"description": "The node is unknown, or the token is wrong."}},
		{"404", "Unsupported", object{"description": "The controller does not serve this optional endpoint."}},
		{"408", "TooSlow", object{"description": "The body did not arrive in time."}},
		{"413", "TooLarge", object{"description": "The body is over the controller's limit, which is at most 16 MiB."}},
		{"503", "Unavailable", object{
			"description": "The controller is busy, or its store or its authenticator failed.",
			"headers": object{"Retry-After": object{
				"description": "How many seconds to wait, when the controller is busy.",
				"schema":      object{"type": "integer", "minimum": 0},
			}},
		}},
	}
}

// content adds a kind's schema and its definitions to schemas, and returns a JSON body of that kind.
func content(schemas object, kindName string) object {
	k, err := kind.Find(kindName)
	if err != nil {
		panic(err)
	}
	definitions, ref := schema.Components(k)
	for name, definition := range definitions {
		if earlier, ok := schemas[name]; ok && !reflect.DeepEqual(earlier, definition) {
			panic(fmt.Sprintf("two kinds define %s differently", name))
		}
		schemas[name] = definition
	}
	return object{"application/json": object{"schema": ref}}
}
