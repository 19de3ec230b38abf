package swarmspec

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Labels is a map whose JSON is {} when it is nil. A plain map is assignable to it, and it to a plain map.
type Labels map[string]string

// MarshalJSON writes an object, never null.
func (l Labels) MarshalJSON() ([]byte, error) { return marshal(orEmptyMap(l)) }

func orEmptyMap(labels map[string]string) map[string]string {
	if labels == nil {
		return map[string]string{}
	}
	return labels
}

// MarshalJSON always writes Replicas for a replicated service. For a job it leaves out a Replicas of 0.
func (m Mode) MarshalJSON() ([]byte, error) { return marshalAsYAML(m) }

// MarshalYAML returns the members that MarshalJSON writes.
func (m Mode) MarshalYAML() (any, error) {
	if m.Type != ModeTypeReplicated && m.Replicas == 0 {
		return map[string]ModeType{"type": m.Type}, nil
	}
	type plain Mode
	return plain(m), nil
}

// UnmarshalYAML refuses an unknown key, and a replicated mode without replicas.
func (m *Mode) UnmarshalYAML(decode func(any) error) error {
	read := struct {
		Type     ModeType
		Replicas *int64
		Other    noOtherKeys `yaml:",inline"`
	}{Type: m.Type}
	if err := decode(&read); err != nil {
		return err
	}
	if read.Type == ModeTypeReplicated && m.Type != read.Type && read.Replicas == nil {
		return errors.New("a replicated mode must have replicas")
	}
	*m = Mode{read.Type, valueOr(read.Replicas, m.Replicas)}
	return nil
}

// MarshalJSON writes just the name when File is nil.
func (r SecretReference) MarshalJSON() ([]byte, error) { return marshalAsYAML(r) }

// MarshalYAML returns just the name when File is nil.
func (r SecretReference) MarshalYAML() (any, error) {
	if r.File == nil {
		return r.Secret, nil
	}
	type plain SecretReference
	return plain(r), nil
}

// UnmarshalJSON reads a name or an object.
func (r *SecretReference) UnmarshalJSON(data []byte) error { return r.UnmarshalYAML(decoderOf(data)) }

// UnmarshalYAML reads a name or a mapping.
func (r *SecretReference) UnmarshalYAML(decode func(any) error) error {
	if *r = (SecretReference{}); decode(&r.Secret) == nil {
		return nil
	}
	var read struct {
		Secret string
		File   *FileTarget
		Other  noOtherKeys `json:"-" yaml:",inline"`
	}
	err := decode(&read)
	*r = SecretReference{read.Secret, read.File}
	return err
}

// MarshalJSON writes just the name when File is nil.
func (r ConfigReference) MarshalJSON() ([]byte, error) { return marshalAsYAML(r) }

// MarshalYAML returns just the name when File is nil.
func (r ConfigReference) MarshalYAML() (any, error) {
	if r.File == nil {
		return r.Config, nil
	}
	type plain ConfigReference
	return plain(r), nil
}

// UnmarshalJSON reads a name or an object.
func (r *ConfigReference) UnmarshalJSON(data []byte) error { return r.UnmarshalYAML(decoderOf(data)) }

// UnmarshalYAML reads a name or a mapping.
func (r *ConfigReference) UnmarshalYAML(decode func(any) error) error {
	if *r = (ConfigReference{}); decode(&r.Config) == nil {
		return nil
	}
	var read struct {
		Config string
		File   *FileTarget
		Other  noOtherKeys `json:"-" yaml:",inline"`
	}
	err := decode(&read)
	*r = ConfigReference{read.Config, read.File}
	return err
}

func decoderOf(data []byte) func(any) error {
	return func(into any) error { return json.Unmarshal(data, into) }
}

// marshalAsYAML writes the JSON of the value that stands for union in YAML.
func marshalAsYAML(union interface{ MarshalYAML() (any, error) }) ([]byte, error) {
	value, err := union.MarshalYAML()
	if err != nil {
		return nil, err
	}
	return marshal(value)
}

// marshal leaves it to the caller's encoder whether <, > and & are escaped.
func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
