package contract

// HeartbeatRequest carries a node's resource use and its agent's state to [HeartbeatEndpoint], once every
// [HeartbeatInterval]. It is this project's addition to the protocol, so another controller may answer 404.
type HeartbeatRequest struct {
	// NodeID is the controller's id for the sender.
	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	NodeToken WireSecret `json:"nodeToken" yaml:"nodeToken" validate:"required,max=4096" swarmpact:"token"`

	Metrics NodeMetrics `json:"metrics" yaml:"metrics"`

	// RuntimeInfo describes the agent and its machine. Its NodeID must equal the request's NodeID.
	RuntimeInfo NodeRuntimeInfo `json:"runtimeInfo" yaml:"runtimeInfo"`
}

// HeartbeatResponse answers a [HeartbeatRequest].
type HeartbeatResponse struct {
	Accepted bool `json:"accepted" yaml:"accepted"`

	// Message gives the reason when Accepted is false.
	Message string `json:"message,omitempty" yaml:"message,omitempty" validate:"max=65536"`
}
