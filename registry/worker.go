package registry

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// Registration describes a worker to [Registry.Register].
//
// Each ID, hostname, namespace and env must be a name: 1 to 255 bytes of UTF-8
// with no space, ASCII control character, double quote or backslash. The names
// and metadata together, as JSON, may take at most 65,536 bytes.
type Registration struct {
	// SessionID is a name that no other running session has. The default is a
	// random one.
	SessionID string

	// ClientID names the owner of the worker. A drain applies to all of a
	// client's sessions, so give each process, or each release, an ID of its own.
	ClientID string

	// Hostname is the host that the worker serves: an ASCII name without "/".
	// It is lower-cased.
	Hostname string

	// Namespaces are what the worker serves on that host: 1 to 256 different
	// names that start with "/".
	Namespaces []string

	// Env names the deployment. One env at a time serves a namespace on a host,
	// and a change of env stops its traffic for a lease. To deploy without that,
	// keep the env and raise the epoch.
	Env string

	// Epoch ranks deployments: an env takes a namespace from another only with
	// a higher epoch. It is from 0 to 2^53-1, which fits the time of a release
	// in Unix microseconds.
	Epoch int64

	// Metadata is any JSON value nested at most 63 deep, such as the worker's
	// address. It comes back byte for byte, without any white space around it.
	// Optional.
	Metadata json.RawMessage

	// Draining starts the worker as draining; see [Session.SetDraining].
	Draining bool
}

// Worker is a session's record, as one bucket has it.
type Worker struct {
	// SessionID identifies the session.
	SessionID string `json:"sessionId"`

	// ClientID names the worker's owner.
	ClientID string `json:"clientId"`

	// Hostname is the host that the worker serves, in lower case.
	Hostname string `json:"hostname"`

	// Namespaces are what it serves there, in the order it gave them.
	Namespaces []string `json:"namespaces"`

	// Env names its deployment.
	Env string `json:"env"`

	// Metadata is the JSON that it registered with, or nil.
	Metadata json.RawMessage `json:"metadata,omitempty"`

	// Draining is true if the worker or its client wants no new work.
	Draining bool `json:"draining"`

	// ExpiresAt is the first instant at which the worker is no longer live,
	// unless it renews its lease. It follows the registry's clock; see [Config.Now].
	ExpiresAt time.Time `json:"expiresAt"`
}

func workerOf(record format.Record) Worker {
	w := Worker{
		SessionID:  record.SessionID,
		ClientID:   record.ClientID,
		Hostname:   record.Hostname,
		Namespaces: record.Namespaces,
		Env:        record.Env,
		Draining:   record.Draining,
		ExpiresAt:  time.UnixMilli(record.ExpiresAt),
	}
	if record.Metadata != "" {
		w.Metadata = json.RawMessage(record.Metadata)
	}
	return w
}

// record checks a registration and returns its record, without a lease.
func (reg Registration) record() (format.Record, error) {
	record := format.Record{
		SessionID:  cmp.Or(reg.SessionID, rand.Text()),
		ClientID:   reg.ClientID,
		Hostname:   lowerASCII(reg.Hostname),
		Env:        reg.Env,
		Namespaces: slices.Clone(reg.Namespaces),
		Metadata:   strings.Trim(string(reg.Metadata), " \t\r\n"),
	}
	if err := checkRecord(record); err != nil {
		return record, err
	}
	if len(reg.Metadata) > 0 && !format.IsMember(record.Metadata) {
		return record, invalidf("metadata must be one JSON value in UTF-8, nested at most %d deep", format.MaxDepth-1)
	}
	if reg.Epoch < 0 || reg.Epoch > format.MaxInteger {
		return record, invalidf("epoch must be from 0 to 2^53-1, not %d", reg.Epoch)
	}
	return record, nil
}

func checkRecord(record format.Record) error {
	if fault := record.Check(); fault != nil {
		return invalidf("%v", fault)
	}
	if size := len(record.Unleased()); size > format.MaxRecordBytes {
		return invalidf("record must be at most %d bytes as JSON, not %d", format.MaxRecordBytes, size)
	}
	return nil
}

// lowerASCII leaves other letters alone, to be refused: strings.ToLower would
// turn the Kelvin sign into "k".
func lowerASCII(text string) string {
	return strings.Map(func(c rune) rune {
		if 'A' <= c && c <= 'Z' {
			return c + 'a' - 'A'
		}
		return c
	}, text)
}

func bindingOf(field, env string, epoch int64) Binding {
	hostname, namespace := format.SplitField(field)
	return Binding{Hostname: hostname, Namespace: namespace, Env: env, Epoch: epoch}
}
