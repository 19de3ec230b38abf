package contract

// NodeMetrics is a node's resource use, sent in a [HeartbeatRequest] and kept with a [ClusterNode].
type NodeMetrics struct {
	// CPUUsagePercent is 100 when every core is busy.
	CPUUsagePercent float64 `json:"cpuUsagePercent" yaml:"cpuUsagePercent" validate:"min=0"`

	// MemoryUsedMB is in MiB.
	MemoryUsedMB float64 `json:"memoryUsedMB" yaml:"memoryUsedMB" validate:"min=0"`

	// MemoryAvailableMB is the memory that can still be allocated, in MiB.
	MemoryAvailableMB float64 `json:"memoryAvailableMB" yaml:"memoryAvailableMB" validate:"min=0"`

	// DiskUsedGB is in GiB.
	DiskUsedGB float64 `json:"diskUsedGB" yaml:"diskUsedGB" validate:"min=0"`

	// DiskAvailableGB is in GiB.
	DiskAvailableGB float64 `json:"diskAvailableGB" yaml:"diskAvailableGB" validate:"min=0"`

	ContainerCount int64 `json:"containerCount" yaml:"containerCount" validate:"min=0,max=9007199254740991"`

	Timestamp Millis `json:"timestamp" yaml:"timestamp" validate:"min=0,max=9007199254740991"`
}

// NodeMetricsSample is the reading that an agent sends about once a second. A controller does not store it.
type NodeMetricsSample struct {
	Timestamp Millis `json:"timestamp" yaml:"timestamp" validate:"min=0,max=9007199254740991"`

	// CPUUsagePercent is 100 when every core is busy.
	CPUUsagePercent float64 `json:"cpuUsagePercent" yaml:"cpuUsagePercent" validate:"min=0"`

	// MemoryUsedMB is in MiB.
	MemoryUsedMB float64 `json:"memoryUsedMB" yaml:"memoryUsedMB" validate:"min=0"`

	// MemoryAvailableMB is the memory that can still be allocated, in MiB.
	MemoryAvailableMB float64 `json:"memoryAvailableMB" yaml:"memoryAvailableMB" validate:"min=0"`

	// NetworkRxBytesPerSec is the inbound traffic of the whole host, excluding loopback.
	NetworkRxBytesPerSec *float64 `json:"networkRxBytesPerSec,omitempty" yaml:"networkRxBytesPerSec,omitempty" validate:"omitempty,min=0"`

	// NetworkTxBytesPerSec is the outbound traffic of the whole host, excluding loopback.
	NetworkTxBytesPerSec *float64 `json:"networkTxBytesPerSec,omitempty" yaml:"networkTxBytesPerSec,omitempty" validate:"omitempty,min=0"`
}

// MetricsSampleRequest carries a sample to [MetricsSampleEndpoint].
type MetricsSampleRequest struct {
	// NodeID is the controller's id for the sender.
	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	NodeToken WireSecret `json:"nodeToken" yaml:"nodeToken" validate:"required,max=4096" swarmpact:"token"`

	Sample NodeMetricsSample `json:"sample" yaml:"sample"`
}

// MetricsSampleResponse answers a [MetricsSampleRequest]. It is also how actions reach a node.
type MetricsSampleResponse struct {
	Accepted bool `json:"accepted" yaml:"accepted"`

	// Message gives the reason when Accepted is false.
	Message string `json:"message,omitempty" yaml:"message,omitempty" validate:"max=65536"`

	// PendingActions lists what the node is asked to do, oldest first.
	PendingActions List[NodeAction] `json:"pendingActions,omitzero" yaml:"pendingActions,omitempty" validate:"dive"`
}
