// Package wire applies the JSON rules and the member rules to any tagged Go struct. It plans each type
// once, as a [Shape], which the decoder, the checker of typed values and the schema writer all read.
//
// # Tags
//
//	json       the member's name; omitempty or omitzero makes it optional
//	swarmpact  its rule, run by go-playground/validator:
//	             strings   id, token, name, text, platform, digest, enum (the type's Values), oneof=a b
//	             integers  time, count, sequence, eq=N, or min=N,max=N
//	             floats    amount
//	             arrays    min=N for the length; after dive, the elements' rule (a map's values' too)
//	pattern    a regular expression that a string, or each of an array's, must match as well; it has to
//	           mean the same in Go and in JavaScript, and each next character should decide its way,
//	           or Go takes seconds over 16 MiB
//	must       the rest of the message "must …" for a string that breaks its pattern
//	when       the variant that the member belongs to, as "state=member,controlAvailable=true"; each
//	           name is an earlier or later member of the same struct
//	bare       on a struct's first field, a string: the JSON may be that string alone, which is also
//	           how a value with no other field set is written
//
// Rules across members are the caller's: it adds them to the [Report].
package wire
