package contract

// NodeRuntimeInfo describes an agent and its machine. It is sent in a [HeartbeatRequest].
type NodeRuntimeInfo struct {
	// Runtime is always [RuntimeSpark].
	Runtime Runtime `json:"runtime" swarmpact:"enum"`

	// NodeID is the controller's id for the node.
	NodeID string `json:"nodeId" swarmpact:"id"`

	// Mode is the way that the agent was set up to run.
	Mode NodeMode `json:"mode,omitempty" swarmpact:"enum"`

	// Hostname is the machine's name.
	Hostname string `json:"hostname,omitempty" swarmpact:"text"`

	// Platform is the operating system, as the agent names it.
	Platform string `json:"platform" swarmpact:"name"`

	// Arch is the processor architecture, as the agent names it.
	Arch string `json:"arch" swarmpact:"name"`

	// OSRelease is the operating system's version.
	OSRelease string `json:"osRelease,omitempty" swarmpact:"text"`

	// SparkVersion is the agent's version.
	SparkVersion string `json:"sparkVersion" swarmpact:"name"`

	// CloudlyURL is the controller's address.
	CloudlyURL string `json:"cloudlyUrl,omitempty" swarmpact:"text"`

	// CloudlyConnectionStatus is the state of the link to the controller.
	CloudlyConnectionStatus CloudlyConnectionStatus `json:"cloudlyConnectionStatus" swarmpact:"enum"`

	// DockerAvailable is true when the Docker daemon answers.
	DockerAvailable bool `json:"dockerAvailable"`

	// SwarmNodeID is Docker's id for the node, empty outside a swarm.
	SwarmNodeID string `json:"swarmNodeId,omitempty" swarmpact:"text"`

	// ServeZoneServices lists the platform services that the agent manages.
	ServeZoneServices []ServeZoneServiceRuntimeInfo `json:"serveZoneServices,omitzero"`

	// CheckedAt is when this was gathered.
	CheckedAt Millis `json:"checkedAt" swarmpact:"time"`

	// LastError is the agent's most recent failure.
	LastError string `json:"lastError,omitempty" swarmpact:"text"`
}

// ServeZoneServiceRuntimeInfo is the state of one service that an agent manages.
type ServeZoneServiceRuntimeInfo struct {
	// Name is the service's name.
	Name string `json:"name" swarmpact:"name"`

	// ServiceID is Docker's id for it.
	ServiceID string `json:"serviceId,omitempty" swarmpact:"text"`

	// Image is the image that the service is configured with.
	Image string `json:"image,omitempty" swarmpact:"text"`

	// DesiredImage is the image that the service should be configured with.
	DesiredImage string `json:"desiredImage,omitempty" swarmpact:"text"`

	// ImageVersion is the version of Image.
	ImageVersion string `json:"imageVersion,omitempty" swarmpact:"text"`

	// RunningImageID is the id of the image that its containers run.
	RunningImageID string `json:"runningImageId,omitempty" swarmpact:"text"`

	// RunningTaskCount is how many of its tasks run.
	RunningTaskCount *int64 `json:"runningTaskCount,omitempty" swarmpact:"count"`

	// Running is true when the service is up.
	Running bool `json:"running"`

	// CheckedAt is when this was gathered.
	CheckedAt Millis `json:"checkedAt" swarmpact:"time"`

	// UpdatedAt is when the service last changed.
	UpdatedAt *Millis `json:"updatedAt,omitempty" swarmpact:"time"`

	// Error is what went wrong with it.
	Error string `json:"error,omitempty" swarmpact:"text"`
}

// Runtime names the agent program.
type Runtime string

// The only runtime.
const (
	RuntimeSpark Runtime = "spark"
)

// Values lists every Runtime.
func (Runtime) Values() []Runtime {
	return []Runtime{RuntimeSpark}
}

// NodeMode is the way that an agent was set up to run.
type NodeMode string

// The modes of an agent. This module only transmits the mode; its behavior is the same in both.
const (
	NodeModeCloudly      NodeMode = "cloudly"
	NodeModeCoreflowNode NodeMode = "coreflow-node"
)

// Values lists every NodeMode.
func (NodeMode) Values() []NodeMode {
	return []NodeMode{NodeModeCloudly, NodeModeCoreflowNode}
}

// CloudlyConnectionStatus is the state of an agent's link to its controller.
type CloudlyConnectionStatus string

// The states of an agent's link to its controller.
const (
	CloudlyConnectionStatusNotConfigured CloudlyConnectionStatus = "not-configured"
	CloudlyConnectionStatusConnecting    CloudlyConnectionStatus = "connecting"
	CloudlyConnectionStatusConnected     CloudlyConnectionStatus = "connected"
	CloudlyConnectionStatusFailed        CloudlyConnectionStatus = "failed"
)

// Values lists every CloudlyConnectionStatus.
func (CloudlyConnectionStatus) Values() []CloudlyConnectionStatus {
	return []CloudlyConnectionStatus{
		CloudlyConnectionStatusNotConfigured,
		CloudlyConnectionStatusConnecting,
		CloudlyConnectionStatusConnected,
		CloudlyConnectionStatusFailed,
	}
}
