package contract

// These limits apply to every document.
const (
	// MaxDocumentBytes is the size of the largest document: 16 MiB.
	MaxDocumentBytes = 16 << 20

	// MaxDepth is how many objects and arrays may be nested, counting the root.
	MaxDepth = 64

	// MaxObjectMembers is the maximum number of members in one JSON object.
	MaxObjectMembers = 20_000

	// MaxArrayLength is the maximum length of an array. It does not apply inside an unknown member that is
	// ignored.
	MaxArrayLength = 20_000

	// MaxTextLength is the maximum length of a free-text field, in code points.
	MaxTextLength = 65_536

	// MaxInteger is the largest integer that every JSON reader holds exactly: 2^53 − 1.
	MaxInteger = 1<<53 - 1
)
