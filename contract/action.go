package contract

// NodeAction is a job that an operator gives to one node's agent.
type NodeAction struct {
	ID string `json:"id" yaml:"id" validate:"required,max=128" swarmpact:"id"`

	// NodeID is the controller's id for the node that runs the action.
	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	ActionName NodeActionName `json:"actionName" yaml:"actionName" validate:"oneof=systemUpgrade reboot serveZoneServiceUpdate"`

	Payload *NodeActionPayload `json:"payload,omitempty" yaml:"payload,omitempty"`

	Status NodeActionStatus `json:"status" yaml:"status" validate:"oneof=pending running succeeded failed"`

	// RequestedAt is when it was queued.
	RequestedAt Millis `json:"requestedAt" yaml:"requestedAt" validate:"min=0,max=9007199254740991"`

	RequestedBy string `json:"requestedBy,omitempty" yaml:"requestedBy,omitempty" validate:"max=65536"`

	// StartedAt is when it began to run.
	StartedAt *Millis `json:"startedAt,omitempty" yaml:"startedAt,omitempty" validate:"omitempty,min=0,max=9007199254740991"`

	// FinishedAt is when it succeeded or failed.
	FinishedAt *Millis `json:"finishedAt,omitempty" yaml:"finishedAt,omitempty" validate:"omitempty,min=0,max=9007199254740991"`

	// ResultText is its output, or the cause of its failure.
	ResultText string `json:"resultText,omitempty" yaml:"resultText,omitempty" validate:"max=65536"`
}

// NodeActionPayload holds the settings of a [NodeAction].
type NodeActionPayload struct {
	// DrainFirst asks the node to finish its work before it goes down. It may be true only on a reboot.
	DrainFirst *bool `json:"drainFirst,omitempty" yaml:"drainFirst,omitempty"`
}

// NodeActionName says what a [NodeAction] does.
type NodeActionName string

// The actions that an agent can be asked for.
const (
	NodeActionNameSystemUpgrade          NodeActionName = "systemUpgrade"
	NodeActionNameReboot                 NodeActionName = "reboot"
	NodeActionNameServeZoneServiceUpdate NodeActionName = "serveZoneServiceUpdate"
)

// NodeActionStatus is the progress of a [NodeAction].
type NodeActionStatus string

// The statuses of an action.
const (
	NodeActionStatusPending   NodeActionStatus = "pending"
	NodeActionStatusRunning   NodeActionStatus = "running"
	NodeActionStatusSucceeded NodeActionStatus = "succeeded"
	NodeActionStatusFailed    NodeActionStatus = "failed"
)

// ActionResultRequest tells [ActionResultEndpoint] that an action has started or ended.
type ActionResultRequest struct {
	// NodeID is the controller's id for the sender.
	NodeID string `json:"nodeId" yaml:"nodeId" validate:"required,max=128" swarmpact:"id"`

	NodeToken WireSecret `json:"nodeToken" yaml:"nodeToken" validate:"required,max=4096" swarmpact:"token"`

	ActionID string `json:"actionId" yaml:"actionId" validate:"required,max=128" swarmpact:"id"`

	// ClaimID is a random id that the agent makes for each claim, and sends with that claim's running status and its
	// result. It lets the controller tell a repeated request from a second claimant's.
	ClaimID string `json:"claimId,omitempty" yaml:"claimId,omitempty" validate:"max=128" swarmpact:"id"`

	// Status is the new status, which cannot be pending.
	Status NodeActionStatus `json:"status" yaml:"status" validate:"oneof=running succeeded failed"`

	// ResultText is the output, or the cause of the failure.
	ResultText string `json:"resultText,omitempty" yaml:"resultText,omitempty" validate:"max=65536"`
}

// ActionResultResponse answers an [ActionResultRequest].
type ActionResultResponse struct {
	// Accepted is true when the action now has the posted status.
	Accepted bool `json:"accepted" yaml:"accepted"`

	// Message gives the reason when Accepted is false.
	Message string `json:"message,omitempty" yaml:"message,omitempty" validate:"max=65536"`
}
