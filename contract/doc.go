// Package contract defines the messages that node agents and a cluster controller exchange. Package validate
// parses and validates them, and package digest hashes them.
//
// An agent on each node of a Docker swarm sends an observation ([ObservationV2]) of what Docker told it. A
// manager's includes a snapshot ([ManagerSnapshot]) of all nodes. The controller answers each with a receipt
// ([ObservationV2Response]), and derives the target set ([TargetSet]): the nodes that work may be placed on.
//
// On the wire the agent is called Spark and the controller Cloudly. So the controller assigns a "Cloudly" id,
// and Docker a "Swarm" id.
//
// # Fields
//
// A field's validate tag states its rule for go-playground/validator, and its swarmpact tag names a string's
// format. An optional number, boolean or object is a pointer; an optional string is omitted when empty.
//
// Every type works with encoding/json and YAML, but read untrusted input with validate.Parse.
//
// # Unions
//
// [ObservationV1], [ObservationV2], [ObservationV2Response] and [TargetSet] are unions: one struct holds the
// fields of several variants, each with a constructor. State selects one, and excluded_unless
// names a field's variant.
//
// Give a union a named field in your own struct. Embedding promotes its MarshalJSON, which writes none of
// your fields.
package contract
