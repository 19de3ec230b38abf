package contract

import "log/slog"

// Each method logs a copy whose secrets are replaced, as a type without the method, or slog would
// resolve it again.

// mask returns a stand-in for s. An absent secret stays absent.
func (s Secret) mask() Secret {
	if s.text == nil {
		return s
	}
	return NewSecret(masked)
}

// LogValue returns the request with its token masked.
func (r ObservationV1Request) LogValue() slog.Value {
	type plain ObservationV1Request
	r.NodeToken = r.NodeToken.mask()
	return slog.AnyValue(plain(r))
}

// LogValue returns the request with its token masked.
func (r ObservationV2Request) LogValue() slog.Value {
	type plain ObservationV2Request
	r.NodeToken = r.NodeToken.mask()
	return slog.AnyValue(plain(r))
}

// LogValue returns the request with its token masked.
func (r MetricsSampleRequest) LogValue() slog.Value {
	type plain MetricsSampleRequest
	r.NodeToken = r.NodeToken.mask()
	return slog.AnyValue(plain(r))
}

// LogValue returns the request with its token masked.
func (r ActionResultRequest) LogValue() slog.Value {
	type plain ActionResultRequest
	r.NodeToken = r.NodeToken.mask()
	return slog.AnyValue(plain(r))
}

// LogValue returns the request with its token masked.
func (r HeartbeatRequest) LogValue() slog.Value {
	type plain HeartbeatRequest
	r.NodeToken = r.NodeToken.mask()
	return slog.AnyValue(plain(r))
}

// LogValue returns the key with its private half masked.
func (k SSHKey) LogValue() slog.Value {
	type plain SSHKey
	k.Private = k.Private.mask()
	return slog.AnyValue(plain(k))
}

// LogValue returns the data with its private keys masked.
func (d ClusterNodeData) LogValue() slog.Value {
	type plain ClusterNodeData
	return slog.AnyValue(plain(d.mask()))
}

// LogValue returns the node with its private keys masked.
func (n ClusterNode) LogValue() slog.Value {
	type plain ClusterNode
	n.Data = n.Data.mask()
	return slog.AnyValue(plain(n))
}

func (d ClusterNodeData) mask() ClusterNodeData {
	keys := make([]SSHKey, len(d.SSHKeys))
	for i, key := range d.SSHKeys {
		key.Private = key.Private.mask()
		keys[i] = key
	}
	d.SSHKeys = keys
	return d
}
