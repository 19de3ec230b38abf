// Package wire applies the JSON rules and the member rules to any tagged Go struct, by reflection, and
// explains every problem that it finds. It plans each type once, as a [Shape], which its decoder, its
// checker of Go values, the schema writer and the generator of package codec all read.
//
// # Tags
//
//	json       the member's name; omitempty or omitzero makes it optional; "-" on the last field, no member
//	validate   its rule in go-playground/validator's words, so that a stock validator applies it too:
//	             oneof            an enum
//	             eq, or min, max  an integer's bounds; min=0 on a float; min on a list, its length
//	             dive             the rest is for the elements
//	             excluded_unless  the variant that it belongs to, within its discriminator's own
//	           required, required_if, gt and a string's max are for the stock validator alone: the
//	           format or a cross-field rule implies them
//	swarmpact  what validate has no word for: the format of a string or of a list's strings (id, token,
//	           name, or a pattern of named.go), or a hint of named.go. Without it a string is text,
//	           unless it is a contract.Digest or Platform
//	bare       on a struct's first field, a string: the JSON may be that string alone, which is also
//	           how a value with no other field set is written
//
// The caller checks the cross-field rules, and adds their problems to the [Report].
package wire
