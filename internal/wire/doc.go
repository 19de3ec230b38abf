// Package wire applies the JSON rules and the member rules to any tagged Go struct, by reflection, and
// explains every problem that it finds. It plans each type once, as a [Shape], which its decoder, its
// checker of Go values, the schema writer and the generator of package codec all read.
//
// # Tags
//
//	json       the member's name; omitempty or omitzero makes it optional
//	swarmpact  its rule, run by go-playground/validator:
//	             strings   id, token, name, text, platform, digest, enum (the type's Values), oneof=a b,
//	                       or a name from the table of patterns in named.go, such as port
//	             integers  time, count, sequence, fileMode, eq=N, or min=N,max=N
//	             floats    amount
//	             arrays    min=N for the length; after dive, the elements' rule (a map's values' too)
//	when       the variant that the member belongs to, as "state=member,controlAvailable=true"; each
//	           name is an earlier or later member of the same struct
//	bare       on a struct's first field, a string: the JSON may be that string alone, which is also
//	           how a value with no other field set is written
//
// The caller checks the cross-field rules, and adds their problems to the [Report].
package wire
