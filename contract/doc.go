// Package contract holds the messages that node agents and a cluster controller exchange, with their
// enums, constants and freshness predicates. It checks nothing: package validate parses and validates
// these types, and package digest hashes them.
//
// On the wire the agent is called Spark and the controller Cloudly, so a "Cloudly" id is one that the
// controller gave out, and a "Swarm" id is one that Docker did.
//
// # Unions
//
// [ObservationV1], [ObservationV2], [ObservationV2Response] and [TargetSet] each have several variants
// in one flat struct, and a constructor for each variant. Their MarshalJSON writes the members of the
// chosen variant even when they are zero. It writes a member of another variant when that is not zero,
// so that the mistake is refused by a validator instead of being dropped.
//
// # Optional members
//
// An optional number, boolean or object is a pointer. Optional text is a string, left out when empty.
// An optional array is left out when nil; a required one is written as [] when nil.
//
// # JSON
//
// Every type works with encoding/json. Read untrusted input with validate.Parse all the same:
// encoding/json folds case, accepts repeated members and null, and repairs bad UTF-8.
//
// Give these types a named field in your own structs. Embedding a type that has a MarshalJSON method
// promotes the method, and your struct's other fields are then not written.
//
// # Struct tags
//
// The swarmpact tag names a member's rule, and the when tag names the variant that it belongs to.
// They are for this module's own use, and are not part of its API.
//
// A go-playground validator, such as gin's, does not read them. Until you pass it to validate.Register,
// it checks nothing in these types and reports every value as valid.
package contract
