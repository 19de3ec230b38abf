package contract

import "time"

// The controller's HTTP paths. Each takes a POST with a JSON body.
const (
	// ObservationV2Endpoint answers an [ObservationV2Request] with an [ObservationV2Response].
	ObservationV2Endpoint = "/spark/v2/nodes/swarm-observation"

	// ObservationV1Endpoint answers an [ObservationV1Request] with an [ObservationV1Response].
	ObservationV1Endpoint = "/spark/v1/nodes/swarm-observation"

	// MetricsSampleEndpoint answers a [MetricsSampleRequest] with a [MetricsSampleResponse].
	MetricsSampleEndpoint = "/spark/v1/nodes/metrics-sample"

	// ActionResultEndpoint answers an [ActionResultRequest] with an [ActionResultResponse].
	ActionResultEndpoint = "/spark/v1/nodes/action-result"

	// HeartbeatEndpoint answers a [HeartbeatRequest] with a [HeartbeatResponse].
	HeartbeatEndpoint = "/spark/v1/nodes/heartbeat"
)

// HeartbeatInterval is the time between an agent's heartbeats. Sending a [HeartbeatRequest] is optional.
const HeartbeatInterval = time.Minute

// Each digest input includes one of these domain strings, so that documents of two kinds never share a digest.
const (
	ObservationV2DigestDomain   = "serve.zone/spark-swarm-observation-v2"
	ObservationV1DigestDomain   = "serve.zone/spark-swarm-observation-v1"
	ManagerSnapshotDigestDomain = "serve.zone/swarm-manager-snapshot-v1"
	TargetSetDigestDomain       = "serve.zone/cluster-runtime-target-set-v1"
)

// These constants set the limits of a controller's replay protection.
const (
	// MaxPastAge is the age of the oldest observation that a controller accepts.
	MaxPastAge = 300 * time.Second

	// MaxFutureSkew is how far another machine's clock may be ahead of the reader's.
	MaxFutureSkew = 30 * time.Second

	// RetainedRetiredSessionIDs is how many of a node's earlier sessions a controller remembers.
	RetainedRetiredSessionIDs = 32
)
