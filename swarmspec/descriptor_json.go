package swarmspec

import (
	"bytes"
	"encoding/json"
)

// MarshalJSON writes a required field that is nil as {} or [].
func (d Descriptor) MarshalJSON() ([]byte, error) {
	type plain Descriptor
	d.Labels, d.Networks, d.Secrets, d.Ports = orEmptyMap(d.Labels), orEmpty(d.Networks), orEmpty(d.Secrets), orEmpty(d.Ports)
	return marshal(plain(d))
}

// MarshalJSON always writes Replicas for a replicated service. For a job it leaves out a Replicas of 0.
func (m Mode) MarshalJSON() ([]byte, error) {
	if m.Type != ModeTypeReplicated && m.Replicas == 0 {
		return marshal(map[string]ModeType{"type": m.Type})
	}
	type plain Mode
	return marshal(plain(m))
}

// MarshalJSON writes nil Constraints as [].
func (p Placement) MarshalJSON() ([]byte, error) {
	type plain Placement
	return marshal(plain{orEmpty(p.Constraints)})
}

// MarshalJSON writes a nil Test as [].
func (h Healthcheck) MarshalJSON() ([]byte, error) {
	type plain Healthcheck
	h.Test = orEmpty(h.Test)
	return marshal(plain(h))
}

// MarshalJSON writes just the name when File is nil.
func (r SecretReference) MarshalJSON() ([]byte, error) {
	if r.File == nil {
		return marshal(r.Secret)
	}
	type plain SecretReference
	return marshal(plain(r))
}

// UnmarshalJSON reads a name or an object.
func (r *SecretReference) UnmarshalJSON(data []byte) error {
	type plain SecretReference
	return unmarshalReference(data, &r.Secret, &r.File, (*plain)(r))
}

// MarshalJSON writes just the name when File is nil.
func (r ConfigReference) MarshalJSON() ([]byte, error) {
	if r.File == nil {
		return marshal(r.Config)
	}
	type plain ConfigReference
	return marshal(plain(r))
}

// UnmarshalJSON reads a name or an object.
func (r *ConfigReference) UnmarshalJSON(data []byte) error {
	type plain ConfigReference
	return unmarshalReference(data, &r.Config, &r.File, (*plain)(r))
}

func unmarshalReference(data []byte, name *string, file **FileTarget, object any) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*file = nil
		return json.Unmarshal(data, name)
	}
	return json.Unmarshal(data, object)
}

// marshal leaves it to the caller's encoder whether <, > and & are escaped.
func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func orEmptyMap(labels map[string]string) map[string]string {
	if labels == nil {
		return map[string]string{}
	}
	return labels
}
