package format

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Record is a value of the workers hash.
type Record struct {
	SessionID  string
	ClientID   string
	Hostname   string
	Env        string
	Namespaces []string
	Metadata   string // JSON text; empty when absent

	// The lease, which register adds.
	Draining  bool
	ExpiresAt int64
}

// Fault is what is wrong with a record.
type Fault struct {
	Member string // its JSON name, or "JSON" or "size" for the whole
	Reason error
}

func (f *Fault) Error() string { return f.Member + " " + f.Reason.Error() }

// Check returns the first fault of the record's names, or nil.
func (r *Record) Check() *Fault {
	if err := CheckName(r.SessionID); err != nil {
		return &Fault{"sessionId", err}
	}
	if err := CheckName(r.ClientID); err != nil {
		return &Fault{"clientId", err}
	}
	if err := CheckHostname(r.Hostname); err != nil {
		return &Fault{"hostname", err}
	}
	if err := CheckName(r.Env); err != nil {
		return &Fault{"env", err}
	}
	if n := len(r.Namespaces); n == 0 || n > MaxNamespaces {
		return &Fault{"namespaces", fmt.Errorf("must number 1 to %d, not %d", MaxNamespaces, n)}
	}
	for i, namespace := range r.Namespaces {
		err := CheckNamespace(namespace)
		if err == nil && slices.Contains(r.Namespaces[:i], namespace) {
			err = errors.New("must not repeat an earlier one")
		}
		if err != nil {
			return &Fault{"namespaces", fmt.Errorf("at index %d %w", i, err)}
		}
	}
	return nil
}

// Fields returns the record's fields, sorted.
func (r *Record) Fields() []string {
	fields := make([]string, len(r.Namespaces))
	for i, namespace := range r.Namespaces {
		fields[i] = r.Hostname + namespace
	}
	slices.Sort(fields)
	return fields
}

// Has reports whether the record serves a field.
func (r *Record) Has(field string) bool {
	namespace, ok := strings.CutPrefix(field, r.Hostname)
	return ok && slices.Contains(r.Namespaces, namespace)
}

// Unleased writes a checked record without its lease, as register takes it.
func (r *Record) Unleased() string {
	text := `{"sessionId":"` + r.SessionID + `","clientId":"` + r.ClientID + `","hostname":"` + r.Hostname +
		`","env":"` + r.Env + `","namespaces":` + EncodeList(r.Namespaces)
	if r.Metadata != "" {
		text += `,"metadata":` + r.Metadata
	}
	return text + "}"
}

// WithLease adds the lease to the text of a record, and changes no other byte.
func WithLease(unleased string, draining bool, expiresAt int64) string {
	return unleased[:strings.LastIndexByte(unleased, '}')] +
		`,"draining":` + strconv.FormatBool(draining) + `,"expiresAt":` + Digits(expiresAt) + "}"
}

// ParseUnleased reads a record that has no lease yet.
func ParseUnleased(text string) (Record, *Fault) {
	record, draining, expiresAt, fault := parseNames(text, MaxRecordBytes)
	if fault == nil && draining != "" {
		fault = &Fault{"draining", errors.New("must be absent")}
	} else if fault == nil && expiresAt != "" {
		fault = &Fault{"expiresAt", errors.New("must be absent")}
	}
	return record, fault
}

// ParseStored reads the record that is stored under a session ID. It reports
// false for one that is corrupt, or empty because it is missing.
func ParseStored(id, text string) (Record, bool) {
	if text == "" {
		return Record{}, false
	}
	record, fault := ParseRecord(text)
	if fault != nil || record.SessionID != id {
		return Record{}, false
	}
	return record, true
}

// ParseRecord reads a record with its lease.
func ParseRecord(text string) (Record, *Fault) {
	if record, ok := parseCompact(text); ok {
		return record, nil
	}
	return parseGeneral(text)
}

func parseGeneral(text string) (Record, *Fault) {
	record, draining, expiresAt, fault := parseNames(text, MaxRecordBytes+MaxLeaseBytes)
	if fault != nil {
		return record, fault
	}
	if record.Draining = draining == "true"; !record.Draining && draining != "false" {
		return record, &Fault{"draining", errors.New("must be true or false")}
	}
	var ok bool
	if record.ExpiresAt, ok = integer(expiresAt); !ok {
		return record, &Fault{"expiresAt", errors.New("must be a time in milliseconds")}
	}
	return record, nil
}

// parseNames returns the members of the lease as JSON text.
func parseNames(text string, maxBytes int) (r Record, draining, expiresAt string, fault *Fault) {
	if len(text) > maxBytes {
		return r, "", "", &Fault{"size", fmt.Errorf("must be at most %d bytes", maxBytes)}
	}
	var namespaces string
	if !walk(text, '{', func(name, value string) {
		switch name {
		case "sessionId":
			r.SessionID = unquote(value)
		case "clientId":
			r.ClientID = unquote(value)
		case "hostname":
			r.Hostname = unquote(value)
		case "env":
			r.Env = unquote(value)
		case "namespaces":
			namespaces = value
		case "metadata":
			r.Metadata = value
		case "draining":
			draining = value
		case "expiresAt":
			expiresAt = value
		}
	}) {
		return Record{}, "", "", &Fault{"JSON", errors.New("must be one object")}
	}
	walk(namespaces, '[', func(_, value string) { r.Namespaces = append(r.Namespaces, unquote(value)) }) // Check refuses none
	return r, draining, expiresAt, r.Check()
}
