package contract

// NodeRuntimeInfo describes an agent and its machine. It is sent in a [HeartbeatRequest].
type NodeRuntimeInfo struct {
	Runtime Runtime `json:"runtime" yaml:"runtime" validate:"oneof=spark"`

	// NodeID is the controller's id for the node.
	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	Mode NodeMode `json:"mode,omitempty" yaml:"mode,omitempty" validate:"omitempty,oneof=cloudly coreflow-node"`

	Hostname string `json:"hostname,omitempty" yaml:"hostname,omitempty" validate:"max=65536"`

	// Platform is the operating system, as the agent names it.
	Platform string `json:"platform" yaml:"platform" validate:"required,max=255" swarmpact:"name"`

	// Arch is the processor architecture, as the agent names it.
	Arch string `json:"arch" yaml:"arch" validate:"required,max=255" swarmpact:"name"`

	OSRelease string `json:"osRelease,omitempty" yaml:"osRelease,omitempty" validate:"max=65536"`

	// SparkVersion is the agent's version.
	SparkVersion string `json:"sparkVersion" yaml:"sparkVersion" validate:"required,max=255" swarmpact:"name"`

	// CloudlyURL is the controller's address.
	CloudlyURL string `json:"cloudlyUrl,omitempty" yaml:"cloudlyUrl,omitempty" validate:"max=65536"`

	CloudlyConnectionStatus CloudlyConnectionStatus `json:"cloudlyConnectionStatus" yaml:"cloudlyConnectionStatus" validate:"oneof=not-configured connecting connected failed"`

	// DockerAvailable is true when the Docker daemon answers.
	DockerAvailable bool `json:"dockerAvailable" yaml:"dockerAvailable"`

	// SwarmNodeID is Docker's id for the node, empty outside a swarm.
	SwarmNodeID string `json:"swarmNodeId,omitempty" yaml:"swarmNodeId,omitempty" validate:"max=65536"`

	// ServeZoneServices lists the platform services that the agent manages.
	ServeZoneServices List[ServeZoneServiceRuntimeInfo] `json:"serveZoneServices,omitzero" yaml:"serveZoneServices,omitempty" validate:"dive"`

	CheckedAt Millis `json:"checkedAt" yaml:"checkedAt" validate:"min=0,max=9007199254740991"`

	// LastError is the agent's most recent failure.
	LastError string `json:"lastError,omitempty" yaml:"lastError,omitempty" validate:"max=65536"`
}

// ServeZoneServiceRuntimeInfo is the state of one service that an agent manages.
type ServeZoneServiceRuntimeInfo struct {
	Name string `json:"name" yaml:"name" validate:"required,max=255" swarmpact:"name"`

	// ServiceID is Docker's id for it.
	ServiceID string `json:"serviceId,omitempty" yaml:"serviceId,omitempty" validate:"max=65536"`

	// Image is the image that the service is configured with.
	Image string `json:"image,omitempty" yaml:"image,omitempty" validate:"max=65536"`

	// DesiredImage is the image that the service should be configured with.
	DesiredImage string `json:"desiredImage,omitempty" yaml:"desiredImage,omitempty" validate:"max=65536"`

	ImageVersion string `json:"imageVersion,omitempty" yaml:"imageVersion,omitempty" validate:"max=65536"`

	// RunningImageID is the id of the image that its containers run.
	RunningImageID string `json:"runningImageId,omitempty" yaml:"runningImageId,omitempty" validate:"max=65536"`

	RunningTaskCount *int64 `json:"runningTaskCount,omitempty" yaml:"runningTaskCount,omitempty" validate:"omitempty,min=0,max=9007199254740991"`

	// Running is true when the service is up.
	Running bool `json:"running" yaml:"running"`

	CheckedAt Millis `json:"checkedAt" yaml:"checkedAt" validate:"min=0,max=9007199254740991"`

	// UpdatedAt is when the service last changed.
	UpdatedAt *Millis `json:"updatedAt,omitempty" yaml:"updatedAt,omitempty" validate:"omitempty,min=0,max=9007199254740991"`

	Error string `json:"error,omitempty" yaml:"error,omitempty" validate:"max=65536"`
}

// Runtime names the agent program.
type Runtime string

// The only runtime.
const (
	RuntimeSpark Runtime = "spark"
)

// NodeMode is the way that an agent was set up to run.
type NodeMode string

// The modes of an agent. This module only transmits the mode; its behavior is the same in both.
const (
	NodeModeCloudly      NodeMode = "cloudly"
	NodeModeCoreflowNode NodeMode = "coreflow-node"
)

// CloudlyConnectionStatus is the state of an agent's link to its controller.
type CloudlyConnectionStatus string

// The states of an agent's link to its controller.
const (
	CloudlyConnectionStatusNotConfigured CloudlyConnectionStatus = "not-configured"
	CloudlyConnectionStatusConnecting    CloudlyConnectionStatus = "connecting"
	CloudlyConnectionStatusConnected     CloudlyConnectionStatus = "connected"
	CloudlyConnectionStatusFailed        CloudlyConnectionStatus = "failed"
)
