package registry

import (
	"context"
	"encoding/json"
	"time"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

// ClientInfo is what the registry knows of a client, apart from its workers.
type ClientInfo struct {
	// Metadata is the metadata of the client's latest registration, or nil.
	// If that had none, a running session that has some puts its own back.
	Metadata json.RawMessage `json:"metadata,omitempty"`

	// Draining is true from [Registry.Drain] until [Registry.Undrain], or until
	// a day after the deadline.
	Draining bool `json:"draining"`

	// DrainAt is when the drain was set. It is zero without one.
	DrainAt time.Time `json:"drainAt,omitzero"`

	// Deadline is when the client's sessions end. It is zero without a drain.
	Deadline time.Time `json:"deadline,omitzero"`
}

// Drain marks every session of a client as draining, including those that
// register later, and ends them with [ErrDrained] once grace has passed.
// Each session learns of it at its next heartbeat. Draining a client again
// replaces its deadline. For a day after the deadline, or until
// [Registry.Undrain], the client cannot register.
func (r *Registry) Drain(ctx context.Context, clientID string, grace time.Duration) error {
	if grace < 0 {
		return invalidf("grace must not be negative, not %v", grace)
	}
	return r.setDrain(ctx, clientID, func(now int64) string { return format.Digits(now + grace.Milliseconds()) })
}

// Undrain cancels a client's drain, if it has one. Sessions that have not
// ended serve again from their next heartbeat.
func (r *Registry) Undrain(ctx context.Context, clientID string) error {
	return r.setDrain(ctx, clientID, func(int64) string { return "" })
}

func (r *Registry) setDrain(ctx context.Context, clientID string, deadline func(now int64) string) error {
	if err := checkClientID(clientID); err != nil {
		return err
	}
	if _, err := r.readWithTime(ctx); err != nil {
		return err
	}
	now := r.now()
	_, err := r.run(ctx, onHash(ScriptDrain, 0, format.ClientConfig, clientID, format.Digits(now), deadline(now)))
	return err
}

// ClientInfo returns a client's metadata and drain. For an unknown client it
// returns the zero value.
func (r *Registry) ClientInfo(ctx context.Context, clientID string) (ClientInfo, error) {
	var info ClientInfo
	if err := checkClientID(clientID); err != nil {
		return info, err
	}
	results, err := r.runAll(ctx, []request{
		onHash(ScriptClient, 0, format.ClientMetadata, clientID),
		onHash(ScriptClient, 0, format.ClientConfig, clientID),
	})
	if err != nil {
		return info, err
	}
	if metadata := results[0].Reply; len(metadata) > 0 {
		info.Metadata = json.RawMessage(metadata[0])
	}
	if config := results[1].Reply; len(config) > 0 {
		drain := format.ParseDrain(config[0])
		info.Draining, info.DrainAt, info.Deadline = true, timeOf(drain.DrainAt), timeOf(drain.Deadline)
	}
	return info, nil
}

func checkClientID(clientID string) error {
	if err := format.CheckName(clientID); err != nil {
		return invalidf("clientId %v", err)
	}
	return nil
}

// timeOf returns the zero time for one that is not set.
func timeOf(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}
