package format

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The limits that the scripts enforce.
const (
	MaxNameBytes   = 255
	MaxNamespaces  = 256
	MaxRecordBytes = 64 << 10 // of a record without its lease
	MaxLeaseBytes  = 64       // room for the lease's two members
	MaxDepth       = 64       // of a JSON argument, the outer object included
	MaxInteger     = 1<<53 - 1
)

// The hashes of a bucket.
const (
	Workers        = "workers"
	Lists          = "ns_workers"
	Bindings       = "bindings"
	Epochs         = "bindepochs"
	ClientConfig   = "client_config"
	ClientMetadata = "client_metadata"
	SettingsHash   = "settings"
)

// Current is the one member of the settings hash.
const Current = "current"

// Followed by a client ID, these name members of the clients' hashes.
const (
	GoneMark    = "gone "      // in client_metadata: the token of a sweep that is about to forget the client
	UndrainMark = "undrained " // in client_config: the time of the client's last undrain
)

// Keys returns the Redis keys of the named hashes of one bucket.
func Keys(prefix string, bucket int, names ...string) []string {
	stem := prefix + ":{" + prefix + "." + strconv.Itoa(bucket) + "}:"
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = stem + name
	}
	return keys
}

// CheckName says why text cannot be a name. A name needs no escaping in JSON,
// and has no space.
func CheckName(name string) error {
	if name == "" {
		return errors.New("must not be empty")
	}
	if len(name) > MaxNameBytes {
		return fmt.Errorf("must be at most %d bytes", MaxNameBytes)
	}
	for i := range len(name) {
		if c := name[i]; c <= ' ' || c == '"' || c == '\\' || c == 0x7f {
			return errors.New("must have no space, control character, double quote or backslash")
		}
	}
	if !utf8.ValidString(name) {
		return errors.New("must be UTF-8")
	}
	return nil
}

// CheckHostname says why text cannot be a stored hostname.
func CheckHostname(hostname string) error {
	for i := range len(hostname) {
		switch c := hostname[i]; {
		case c == '/':
			return errors.New(`must have no "/"`)
		case c >= utf8.RuneSelf:
			return errors.New("must be ASCII")
		case 'A' <= c && c <= 'Z':
			return errors.New("must be lower-case")
		}
	}
	return CheckName(hostname)
}

// CheckNamespace says why text cannot be a namespace.
func CheckNamespace(namespace string) error {
	if !strings.HasPrefix(namespace, "/") {
		return errors.New(`must start with "/"`)
	}
	return CheckName(namespace)
}

// SplitField returns the hostname and namespace that make up a field.
func SplitField(field string) (hostname, namespace string) {
	hostname, _, _ = strings.Cut(field, "/")
	return hostname, field[len(hostname):]
}

// ParseInteger reads decimal digits as a number of at most MaxInteger.
func ParseInteger(text string) (int64, bool) {
	n, err := strconv.ParseUint(text, 10, 53)
	if err != nil {
		return 0, false
	}
	return int64(n), true
}

// Digits writes a number in decimal.
func Digits(n int64) string { return strconv.FormatInt(n, 10) }
