package contract

// Limits that hold for every document.
const (
	// MaxDocumentBytes is the size of the largest document: 16 MiB.
	MaxDocumentBytes = 16 << 20

	// MaxDepth is how many objects and arrays may nest, the root among them.
	MaxDepth = 64

	// MaxObjectMembers is the most members that one object may have.
	MaxObjectMembers = 20_000

	// MaxArrayLength is the most elements that a declared array may have.
	MaxArrayLength = 20_000

	// MaxTextLength is the most code points that a free-text member may have.
	MaxTextLength = 65_536

	// MaxInteger is the largest integer that every JSON reader holds exactly: 2^53 − 1.
	MaxInteger = 1<<53 - 1
)
