// Package conformance tests other implementations of the swarmpact contracts, written in any language. It
// runs the same checks as the swarmpact command's conform, conform-controller and conform-agent.
//
// Each of the three functions takes a [Config] and returns a [Result]:
//
//   - [RunController] tests a running controller over HTTP.
//   - [RunAgent] starts an agent and tests it against a scripted controller.
//   - [RunVectors] tests validation, digests and the other pure rules. It sends golden vectors, which are
//     requests with known replies, to an adapter: a program that wraps the implementation and answers one
//     JSON request a line. [ServeAdapter] is this library's own adapter.
//
// In a test, let the run write to the test's log:
//
//	result, err := conformance.RunController(t.Context(), controller, conformance.Config{Output: t.Output()})
//	if err != nil || !result.OK {
//		t.Fatal(result.Failed, err)
//	}
//
// For tools that choose a kind of document at run time, [Kinds] and [FindKind] give each kind's parser,
// digest and JSON Schema. [OpenAPI] describes the controller's endpoints with the same schemas.
package conformance
