package contract

// ClusterNode is a controller's inventory record of one node.
type ClusterNode struct {
	// ID is the controller's id for the node.
	ID string `json:"id" yaml:"id" validate:"required,max=128" swarmpact:"id"`

	Data ClusterNodeData `json:"data" yaml:"data"`
}

// ClusterNodeData is the body of a [ClusterNode].
type ClusterNodeData struct {
	// ClusterID is the controller's id for the node's cluster.
	ClusterID string `json:"clusterId" yaml:"clusterId" validate:"required,max=128" swarmpact:"id"`

	// BaremetalID identifies the physical machine that the node runs on, if known.
	BaremetalID string `json:"baremetalId,omitempty" yaml:"baremetalId,omitempty" validate:"max=65536"`

	NodeType NodeType `json:"nodeType" yaml:"nodeType" validate:"oneof=baremetal vm container"`

	Status NodeStatus `json:"status" yaml:"status" validate:"oneof=initializing online offline maintenance"`

	Role NodeRole `json:"role" yaml:"role" validate:"oneof=master worker"`

	// JoinedAt is when the node was enrolled.
	JoinedAt Millis `json:"joinedAt" yaml:"joinedAt" validate:"min=0,max=9007199254740991"`

	LastHealthCheck Millis `json:"lastHealthCheck" yaml:"lastHealthCheck" validate:"min=0,max=9007199254740991"`

	Metrics *NodeMetrics `json:"metrics,omitempty" yaml:"metrics,omitempty"`

	// SparkRuntimeInfo is the latest description of the node's agent and machine.
	SparkRuntimeInfo *NodeRuntimeInfo `json:"sparkRuntimeInfo,omitempty" yaml:"sparkRuntimeInfo,omitempty"`

	// SwarmNodeID is Docker's id for the node, empty outside a swarm.
	SwarmNodeID string `json:"swarmNodeId,omitempty" yaml:"swarmNodeId,omitempty" validate:"max=65536"`

	SSHKeys List[SSHKey] `json:"sshKeys" yaml:"sshKeys" validate:"dive"`

	RequiredDebianPackages List[string] `json:"requiredDebianPackages" yaml:"requiredDebianPackages" validate:"dive,required,max=255" swarmpact:"name"`
}

// SSHKey is a named SSH key.
type SSHKey struct {
	KeyName string `json:"keyName" yaml:"keyName" validate:"required,max=255" swarmpact:"name"`

	Public string `json:"public" yaml:"public" validate:"max=65536"`

	Private WireSecret `json:"private,omitzero" yaml:"private,omitempty" validate:"max=65536"`
}

// NodeType says what a [ClusterNode] runs on.
type NodeType string

// The types of node.
const (
	NodeTypeBaremetal NodeType = "baremetal"
	NodeTypeVM        NodeType = "vm"
	NodeTypeContainer NodeType = "container"
)

// NodeStatus says whether a [ClusterNode] is in service.
type NodeStatus string

// The statuses of a node.
const (
	NodeStatusInitializing NodeStatus = "initializing"
	NodeStatusOnline       NodeStatus = "online"
	NodeStatusOffline      NodeStatus = "offline"
	NodeStatusMaintenance  NodeStatus = "maintenance"
)

// NodeRole is the role that a controller assigned to a [ClusterNode]. For Docker's roles see [SwarmRole].
type NodeRole string

// The roles of a node.
const (
	NodeRoleMaster NodeRole = "master"
	NodeRoleWorker NodeRole = "worker"
)
