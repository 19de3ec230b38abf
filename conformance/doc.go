// Package conformance tests other implementations of the swarmpact contracts. The swarmpact command is a
// thin layer over it.
//
// There are three kinds of run. Each takes a [Config] and returns a [Result].
//
//   - [RunVectors] runs the golden vectors against a port's adapter: a program that answers one JSON request
//     a line. [ServeAdapter] is this library's own adapter.
//   - [RunController] tests a running controller over HTTP.
//   - [RunAgent] starts an agent and plays its controller.
//
// In a test, let the run write to the test's log:
//
//	result, err := conformance.RunController(t.Context(), controller, conformance.Config{Output: t.Output()})
//	if err != nil || !result.OK {
//		t.Fatal(result.Failed, err)
//	}
//
// [Kinds] and [FindKind] give each kind of document by name, with its parser, digest and JSON Schema.
// [OpenAPI] describes the controller's endpoints with the same schemas.
package conformance
