// Package contract defines the messages that node agents and a cluster controller exchange, with their
// enums and constants. It validates nothing: package validate parses and validates these types, and
// package digest hashes them.
//
// # Terms
//
// An agent runs on each node of a Docker swarm and regularly sends an observation ([ObservationV2]), which
// says what Docker told it about the swarm. A manager's observation includes a snapshot ([ManagerSnapshot]),
// the list of all nodes. The controller answers each observation with a receipt ([ObservationV2Response]).
// From all of them it derives the target set ([TargetSet]), the nodes that work may be placed on.
//
// On the wire the agent is called Spark and the controller Cloudly. So a "Cloudly" id is assigned by the
// controller, and a "Swarm" id by Docker.
//
// # Unions
//
// [ObservationV1], [ObservationV2], [ObservationV2Response] and [TargetSet] are unions: one flat struct
// holds the fields of several variants, State selects the variant, and each variant has a constructor.
// MarshalJSON writes the fields of the selected variant even when they are zero. It also writes a field of
// another variant if that is not zero, so that a validator reports the mistake and no data is silently dropped.
//
// # Optional fields
//
// An optional number, boolean or object is a pointer. An optional string is omitted when empty. An optional
// slice is omitted when nil, and a required one is written as [] when nil.
//
// # JSON
//
// Every type works with encoding/json, but use validate.Parse for untrusted input: encoding/json matches
// names case-insensitively, accepts duplicate names and null, and silently replaces invalid UTF-8.
//
// Do not embed these types in your own structs; use a named field. Embedding a type that has a MarshalJSON
// method promotes the method, and your struct's other fields are then not written.
//
// # Struct tags
//
// The swarmpact tag names a field's validation rule, and the when tag names the variant that the field
// belongs to. They are for this module's own use, and are not part of its API.
//
// A go-playground validator, such as gin's, does not read these tags. Until you pass it to validate.Register,
// it checks nothing in these types and reports every value as valid.
package contract
