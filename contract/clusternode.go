package contract

// ClusterNode is a controller's inventory record of one node.
type ClusterNode struct {
	// ID is the controller's id for the node.
	ID string `json:"id" swarmpact:"id"`

	// Data holds the node's details.
	Data ClusterNodeData `json:"data"`
}

// ClusterNodeData is the body of a [ClusterNode].
type ClusterNodeData struct {
	// ClusterID is the controller's id for the node's cluster.
	ClusterID string `json:"clusterId" swarmpact:"id"`

	// BaremetalID identifies the physical machine that the node runs on, if known.
	BaremetalID string `json:"baremetalId,omitempty" swarmpact:"text"`

	// NodeType says what the node runs on.
	NodeType NodeType `json:"nodeType" swarmpact:"enum"`

	// Status says whether the node is in service.
	Status NodeStatus `json:"status" swarmpact:"enum"`

	// Role is the role that the controller assigned to it.
	Role NodeRole `json:"role" swarmpact:"enum"`

	// JoinedAt is when the node was enrolled.
	JoinedAt Millis `json:"joinedAt" swarmpact:"time"`

	// LastHealthCheck is when the node's health was last checked.
	LastHealthCheck Millis `json:"lastHealthCheck" swarmpact:"time"`

	// Metrics is the node's latest resource use.
	Metrics *NodeMetrics `json:"metrics,omitempty"`

	// SparkRuntimeInfo is the latest description of the node's agent and machine.
	SparkRuntimeInfo *NodeRuntimeInfo `json:"sparkRuntimeInfo,omitempty"`

	// SwarmNodeID is Docker's id for the node, empty outside a swarm.
	SwarmNodeID string `json:"swarmNodeId,omitempty" swarmpact:"text"`

	// SSHKeys lists the SSH keys assigned to the node.
	SSHKeys []SSHKey `json:"sshKeys"`

	// RequiredDebianPackages names the packages that the node must have.
	RequiredDebianPackages []string `json:"requiredDebianPackages" swarmpact:"dive,name"`
}

// SSHKey is a named SSH key.
type SSHKey struct {
	// KeyName labels the key.
	KeyName string `json:"keyName" swarmpact:"name"`

	// Public is the public key.
	Public string `json:"public" swarmpact:"text"`

	// Private is the private key. It is omitted when empty.
	Private Secret `json:"private,omitzero" swarmpact:"text"`
}

// NodeType says what a [ClusterNode] runs on.
type NodeType string

// The types of node.
const (
	NodeTypeBaremetal NodeType = "baremetal"
	NodeTypeVM        NodeType = "vm"
	NodeTypeContainer NodeType = "container"
)

// Values lists every NodeType.
func (NodeType) Values() []NodeType {
	return []NodeType{NodeTypeBaremetal, NodeTypeVM, NodeTypeContainer}
}

// NodeStatus says whether a [ClusterNode] is in service.
type NodeStatus string

// The statuses of a node.
const (
	NodeStatusInitializing NodeStatus = "initializing"
	NodeStatusOnline       NodeStatus = "online"
	NodeStatusOffline      NodeStatus = "offline"
	NodeStatusMaintenance  NodeStatus = "maintenance"
)

// Values lists every NodeStatus.
func (NodeStatus) Values() []NodeStatus {
	return []NodeStatus{NodeStatusInitializing, NodeStatusOnline, NodeStatusOffline, NodeStatusMaintenance}
}

// NodeRole is the role that a controller assigned to a [ClusterNode]. For Docker's roles see [SwarmRole].
type NodeRole string

// The roles of a node.
const (
	NodeRoleMaster NodeRole = "master"
	NodeRoleWorker NodeRole = "worker"
)

// Values lists every NodeRole.
func (NodeRole) Values() []NodeRole {
	return []NodeRole{NodeRoleMaster, NodeRoleWorker}
}
