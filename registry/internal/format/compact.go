package format

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// parseCompact reads a record spelled exactly as this package writes it, several
// times faster than the general reader. Look-ups spend most of their time here.
// It reports false for every other text, valid or not.
func parseCompact(text string) (r Record, ok bool) {
	rest, ok := strings.CutPrefix(text, `{"sessionId":"`)
	if !ok || len(text) > MaxRecordBytes {
		return r, false
	}
	// A cut that fails leaves the later names empty, and one that passes over
	// other JSON leaves a quote in a name. Check refuses both.
	r.SessionID, rest, _ = strings.Cut(rest, `","clientId":"`)
	r.ClientID, rest, _ = strings.Cut(rest, `","hostname":"`)
	r.Hostname, rest, _ = strings.Cut(rest, `","env":"`)
	r.Env, rest, _ = strings.Cut(rest, `","namespaces":["`)
	namespaces, rest, _ := strings.Cut(rest, `"]`)
	r.Namespaces = strings.Split(namespaces, `","`)

	leaseAt := strings.LastIndex(rest, `,"draining":`)
	if leaseAt < 0 || r.Check() != nil || !r.readLease(rest[leaseAt+len(`,"draining":`):]) {
		return r, false
	}
	if leaseAt == 0 {
		return r, true
	}
	r.Metadata, ok = strings.CutPrefix(rest[:leaseAt], `,"metadata":`)
	return r, ok && isPlainValue(r.Metadata)
}

func (r *Record) readLease(text string) bool {
	draining, text, _ := strings.Cut(text, `,"expiresAt":`)
	expiresAt, closes := strings.CutSuffix(text, "}")
	n, ok := ParseInteger(expiresAt)
	r.Draining, r.ExpiresAt = draining == "true", n
	return ok && closes && expiresAt[0] != '0' && draining == strconv.FormatBool(r.Draining)
}

// isPlainValue reports whether text is one JSON value, with no space around it
// and too few brackets to be nested too deep.
func isPlainValue(text string) bool {
	return text == strings.TrimSpace(text) &&
		strings.Count(text, "{")+strings.Count(text, "[") < MaxDepth &&
		jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
}
