package contract

// ClusterNode is a controller's inventory record of one node.
type ClusterNode struct {
	// ID is the controller's id for the node.
	ID string `json:"id" swarmpact:"id"`

	// Data is what is known of it.
	Data ClusterNodeData `json:"data"`
}

// ClusterNodeData is the body of a [ClusterNode].
type ClusterNodeData struct {
	// ClusterID is the controller's id for the node's cluster.
	ClusterID string `json:"clusterId" swarmpact:"id"`

	// BaremetalID names the machine underneath, where that is known.
	BaremetalID string `json:"baremetalId,omitempty" swarmpact:"text"`

	// NodeType says what the node runs on.
	NodeType NodeType `json:"nodeType" swarmpact:"enum"`

	// Status says whether it is in service.
	Status NodeStatus `json:"status" swarmpact:"enum"`

	// Role is the role that the controller assigned to it.
	Role NodeRole `json:"role" swarmpact:"enum"`

	// JoinedAt is when it was enrolled.
	JoinedAt Millis `json:"joinedAt" swarmpact:"time"`

	// LastHealthCheck is when it was last examined.
	LastHealthCheck Millis `json:"lastHealthCheck" swarmpact:"time"`

	// Metrics is its latest resource use.
	Metrics *NodeMetrics `json:"metrics,omitempty"`

	// SparkRuntimeInfo is its agent's latest report on itself.
	SparkRuntimeInfo *NodeRuntimeInfo `json:"sparkRuntimeInfo,omitempty"`

	// SwarmNodeID is Docker's id for the node, empty outside a swarm.
	SwarmNodeID string `json:"swarmNodeId,omitempty" swarmpact:"text"`

	// SSHKeys lists the keys that the node is given.
	SSHKeys []SSHKey `json:"sshKeys"`

	// RequiredDebianPackages names the packages that the node must have.
	RequiredDebianPackages []string `json:"requiredDebianPackages" swarmpact:"dive,name"`
}

// SSHKey is a named SSH key.
type SSHKey struct {
	// KeyName labels the key.
	KeyName string `json:"keyName" swarmpact:"name"`

	// Public is its public half.
	Public string `json:"public" swarmpact:"text"`

	// Private is its private half, left out when empty.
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
