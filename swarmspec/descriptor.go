package swarmspec

// Descriptor says what service to create. It is the document of the kind service-descriptor, and is
// closed: an unknown member is a problem. Read one with [ParseDescriptor], and turn it into the engine's
// spec with [Compile].
type Descriptor struct {
	// Name is the service's name, which is also a DNS label.
	Name string `json:"name" swarmpact:"serviceName"`

	// Image names an image that the engine has. A tag or a digest is run as written, and the image must
	// have it. An image id, or a bare name when the image has no such :latest, runs under the image's
	// first tag. The next two members take precedence.
	Image string `json:"image" swarmpact:"image"`

	// ImmutableImageReference is the repository@sha256:… to run, without a tag. It must be one of the
	// image's digests. A job can be proven only if it runs a digest, given here or in Image.
	ImmutableImageReference string `json:"immutableImageReference,omitempty" swarmpact:"imageDigest"`

	// MutableImageReference is the repository:tag to run. It must be what the image was pulled by, and
	// cannot be combined with ImmutableImageReference.
	MutableImageReference string `json:"mutableImageReference,omitempty" swarmpact:"imageTag"`

	// Labels are put on the service and on its containers.
	Labels map[string]string `json:"labels" swarmpact:"dive,text"`

	// Networks names the networks to join, none twice.
	Networks []string `json:"networks" swarmpact:"dive,name"`

	// NetworkAlias is a further name for the service on each of them, or empty.
	NetworkAlias string `json:"networkAlias" swarmpact:"text"`

	// Secrets lists the secrets to show as files.
	Secrets []SecretReference `json:"secrets"`

	// Configs lists the configs to show as files. No file, of either list, may lie at or under another.
	Configs []ConfigReference `json:"configs,omitzero"`

	// Ports lists the ports to publish, as "8080:80" or "5353:53/udp". A job can have none.
	Ports []string `json:"ports" swarmpact:"dive,port"`

	// Args goes to the image's entrypoint as it is, through no shell. Nil keeps the image's command.
	Args []string `json:"args,omitzero" swarmpact:"min=1,dive,argument"`

	// Mode says how tasks are scheduled. Without it Docker runs one replica.
	Mode *Mode `json:"mode,omitempty"`

	// Placement limits the nodes that get tasks.
	Placement *Placement `json:"placement,omitempty"`

	// RestartPolicy turns restarts off. A job can be proven only if it has one.
	RestartPolicy *RestartPolicy `json:"restartPolicy,omitempty"`

	// AccessHostDockerSock mounts the node's /var/run/docker.sock, which gives the container the node.
	AccessHostDockerSock *bool `json:"accessHostDockerSock,omitempty"`

	// Resources holds the memory limit and the bind mounts.
	Resources *Resources `json:"resources,omitempty"`

	// Healthcheck takes the place of the image's.
	Healthcheck *Healthcheck `json:"healthcheck,omitempty"`
}

// SecretReference shows a secret in a container. Without File its JSON is the name alone.
type SecretReference struct {
	// Secret is the secret's name.
	Secret string `json:"secret" swarmpact:"name" bare:""`

	// File says where and how. Nil means /run/secrets/NAME, owned by root, with mode 0444.
	File *FileTarget `json:"file"`
}

// ConfigReference shows a config in a container. Without File its JSON is the name alone.
type ConfigReference struct {
	// Config is the config's name.
	Config string `json:"config" swarmpact:"name" bare:""`

	// File says where and how. Nil means /NAME, owned by root, with mode 0444.
	File *FileTarget `json:"file"`
}

// FileTarget is the file that holds a secret or a config.
type FileTarget struct {
	// Name is its path. A relative one lies under /run/secrets for a secret, and under / for a config.
	Name string `json:"name" swarmpact:"filePath"`

	// UID is its owner's number. The default is "0".
	UID string `json:"uid,omitempty" swarmpact:"owner"`

	// GID is its group's number. The default is "0".
	GID string `json:"gid,omitempty" swarmpact:"owner"`

	// Mode is its permission bits, at most 0777. The default is 0444. JSON has no octal, so there that is 292.
	Mode *int `json:"mode,omitempty" swarmpact:"fileMode"`
}

// Mode is a union of a replicated service and a global job.
type Mode struct {
	// Type chooses the variant.
	Type ModeType `json:"type" swarmpact:"enum"`

	// Replicas is the number of tasks, and 0 runs nothing. Only when replicated.
	Replicas int64 `json:"replicas" swarmpact:"count" when:"type=replicated"`
}

// NewReplicatedMode returns the mode that keeps the given number of tasks running.
func NewReplicatedMode(replicas int64) *Mode {
	return &Mode{Type: ModeTypeReplicated, Replicas: replicas}
}

// NewGlobalJobMode returns the mode that runs a task to its end on every eligible node.
func NewGlobalJobMode() *Mode { return &Mode{Type: ModeTypeGlobalJob} }

// ModeType names a variant of [Mode].
type ModeType string

// The modes that a descriptor can ask for.
const (
	ModeTypeReplicated ModeType = "replicated"
	ModeTypeGlobalJob  ModeType = "global-job"
)

// Values lists every ModeType.
func (ModeType) Values() []ModeType { return []ModeType{ModeTypeReplicated, ModeTypeGlobalJob} }

// Placement limits the nodes that get a service's tasks.
type Placement struct {
	// Constraints must all hold for a node. Each is "key==value" or "key!=value", as the engine reads it.
	Constraints []string `json:"constraints" swarmpact:"dive,constraint"`
}

// RestartPolicy says when Swarm replaces a task that has ended.
type RestartPolicy struct {
	// Condition is always [RestartConditionNone].
	Condition RestartCondition `json:"condition" swarmpact:"enum"`
}

// RestartCondition is the condition of a [RestartPolicy].
type RestartCondition string

// RestartConditionNone asks for no restarts. Swarm still runs a global job again on a node where it failed.
const RestartConditionNone RestartCondition = "none"

// Values lists every RestartCondition.
func (RestartCondition) Values() []RestartCondition { return []RestartCondition{RestartConditionNone} }

// Resources is what a container may use of its node.
type Resources struct {
	// MemorySizeMB limits its memory to so many million bytes, at least 7. Nil sets no limit.
	MemorySizeMB *int64 `json:"memorySizeMB,omitempty" swarmpact:"min=7,max=9223372036854"`

	// VolumeMounts lists its bind mounts, no two on one container path.
	VolumeMounts []BindMount `json:"volumeMounts,omitzero"`
}

// BindMount shows a path of the node inside a container.
type BindMount struct {
	// HostFSPath is the absolute path on the node. A task is rejected where it does not exist.
	HostFSPath string `json:"hostFsPath" swarmpact:"mountPath"`

	// ContainerFSPath is the absolute path in the container, other than /.
	ContainerFSPath string `json:"containerFsPath" swarmpact:"mountPath"`

	// ReadOnly keeps the container from writing there.
	ReadOnly *bool `json:"readOnly,omitempty"`
}

// Healthcheck says how to tell that a container works. A number that is nil or 0 keeps the image's
// setting, or else Docker's.
type Healthcheck struct {
	// Test is ["NONE"] to turn the image's check off, ["CMD", program, args…] or ["CMD-SHELL", command].
	Test []string `json:"test" swarmpact:"min=1,dive,argument"`

	// IntervalMS is the time between checks, in milliseconds.
	IntervalMS *int64 `json:"intervalMs,omitempty" swarmpact:"min=0,max=9223372036854"`

	// TimeoutMS is how long one check may take, in milliseconds.
	TimeoutMS *int64 `json:"timeoutMs,omitempty" swarmpact:"min=0,max=9223372036854"`

	// StartPeriodMS is how long after the start failures do not count, in milliseconds.
	StartPeriodMS *int64 `json:"startPeriodMs,omitempty" swarmpact:"min=0,max=9223372036854"`

	// Retries is how many failures in a row make the container unhealthy.
	Retries *int `json:"retries,omitempty" swarmpact:"min=0,max=2147483647"`
}
