package contract

// NodeAction is a job that an operator gives to one node's agent.
type NodeAction struct {
	// ID identifies the action.
	ID string `json:"id" swarmpact:"id"`

	// NodeID is the controller's id for the node that runs the action.
	NodeID string `json:"nodeId" swarmpact:"id"`

	// ActionName says what to do.
	ActionName NodeActionName `json:"actionName" swarmpact:"enum"`

	// Payload holds the action's settings.
	Payload *NodeActionPayload `json:"payload,omitempty"`

	// Status is the action's progress.
	Status NodeActionStatus `json:"status" swarmpact:"enum"`

	// RequestedAt is when it was queued.
	RequestedAt Millis `json:"requestedAt" swarmpact:"time"`

	// RequestedBy is who asked for it.
	RequestedBy string `json:"requestedBy,omitempty" swarmpact:"text"`

	// StartedAt is when it began to run.
	StartedAt *Millis `json:"startedAt,omitempty" swarmpact:"time"`

	// FinishedAt is when it succeeded or failed.
	FinishedAt *Millis `json:"finishedAt,omitempty" swarmpact:"time"`

	// ResultText is its output, or the cause of its failure.
	ResultText string `json:"resultText,omitempty" swarmpact:"text"`
}

// NodeActionPayload holds the settings of a [NodeAction].
type NodeActionPayload struct {
	// DrainFirst asks the node to finish its work before it goes down. It may be true only on a reboot.
	DrainFirst *bool `json:"drainFirst,omitempty"`
}

// NodeActionName says what a [NodeAction] does.
type NodeActionName string

// The actions that an agent can be asked for.
const (
	NodeActionNameSystemUpgrade          NodeActionName = "systemUpgrade"
	NodeActionNameReboot                 NodeActionName = "reboot"
	NodeActionNameServeZoneServiceUpdate NodeActionName = "serveZoneServiceUpdate"
)

// Values lists every NodeActionName.
func (NodeActionName) Values() []NodeActionName {
	return []NodeActionName{
		NodeActionNameSystemUpgrade,
		NodeActionNameReboot,
		NodeActionNameServeZoneServiceUpdate,
	}
}

// NodeActionStatus is the progress of a [NodeAction].
type NodeActionStatus string

// The statuses of an action.
const (
	NodeActionStatusPending   NodeActionStatus = "pending"
	NodeActionStatusRunning   NodeActionStatus = "running"
	NodeActionStatusSucceeded NodeActionStatus = "succeeded"
	NodeActionStatusFailed    NodeActionStatus = "failed"
)

// Values lists every NodeActionStatus.
func (NodeActionStatus) Values() []NodeActionStatus {
	return []NodeActionStatus{
		NodeActionStatusPending,
		NodeActionStatusRunning,
		NodeActionStatusSucceeded,
		NodeActionStatusFailed,
	}
}

// ActionResultRequest tells [ActionResultEndpoint] that an action has started or ended.
type ActionResultRequest struct {
	// NodeID is the controller's id for the sending node.
	NodeID string `json:"nodeId" swarmpact:"id"`

	// NodeToken proves that the sender is that node.
	NodeToken Secret `json:"nodeToken" swarmpact:"token"`

	// ActionID identifies the action.
	ActionID string `json:"actionId" swarmpact:"id"`

	// ClaimID is a random id that the agent makes for each claim, and sends with that claim's running status and
	// its result. It lets the controller tell a repeated request from a second claimant's.
	ClaimID string `json:"claimId,omitempty" swarmpact:"id"`

	// Status is the new status, which cannot be pending.
	Status NodeActionStatus `json:"status" swarmpact:"oneof=running succeeded failed"`

	// ResultText is the output, or the cause of the failure.
	ResultText string `json:"resultText,omitempty" swarmpact:"text"`
}

// ActionResultResponse answers an [ActionResultRequest].
type ActionResultResponse struct {
	// Accepted is true when the action now has the posted status.
	Accepted bool `json:"accepted"`

	// Message gives the reason when Accepted is false.
	Message string `json:"message,omitempty" swarmpact:"text"`
}
