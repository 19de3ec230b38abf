package conformance

import "github.com/swarmpact/swarmpact/conformance/internal/openapi"

// OpenAPI returns the OpenAPI 3.1 document for the controller's endpoints, as JSON. Its schemas are those
// of [Kind.Schema].
func OpenAPI() []byte { return openapi.Document() }
