package swarmspec

import "github.com/swarmpact/swarmpact/contract"

// Descriptor describes a service to create. Its JSON has the kind service-descriptor, and must have no unknown
// members. Read one with [ParseDescriptor], and turn it into Docker's service spec with [Compile].
type Descriptor struct {
	// Name is the service's name, which is also a DNS label.
	Name string `json:"name" yaml:"name" validate:"required" swarmpact:"serviceName"`

	// Image names an image that the engine has. A reference with a tag or a digest is used as written, and
	// the image must have that tag or digest. An image id is replaced by the image's first tag, and so is a
	// bare name, unless the image is tagged NAME:latest. The next two fields take precedence over Image.
	Image string `json:"image" yaml:"image" validate:"required" swarmpact:"image"`

	// ImmutableImageReference is the repository@sha256:… to run, without a tag. It must be one of the
	// image's digests. A job can be proven only if it runs a digest, given here or in Image.
	ImmutableImageReference string `json:"immutableImageReference,omitempty" yaml:"immutableImageReference,omitempty" swarmpact:"imageDigest"`

	// MutableImageReference is the repository:tag to run. The image must have been pulled by this reference.
	// It cannot be combined with ImmutableImageReference.
	MutableImageReference string `json:"mutableImageReference,omitempty" yaml:"mutableImageReference,omitempty" swarmpact:"imageTag"`

	// Labels are put on the service and on its containers.
	Labels Labels `json:"labels" yaml:"labels" validate:"dive,max=65536"`

	// Networks names the networks to join. A network must not appear twice.
	Networks contract.List[string] `json:"networks" yaml:"networks" validate:"dive,required,max=255" swarmpact:"name"`

	// NetworkAlias is an additional DNS name for the service on each of those networks. It may be empty.
	NetworkAlias string `json:"networkAlias" yaml:"networkAlias" validate:"max=65536"`

	// Secrets lists the secrets to mount as files.
	Secrets contract.List[SecretReference] `json:"secrets" yaml:"secrets" validate:"dive"`

	// Configs lists the configs to mount as files. A secret's or config's path must not be, or be under, another's.
	Configs contract.List[ConfigReference] `json:"configs,omitzero" yaml:"configs,omitempty" validate:"dive"`

	// Ports lists the ports to publish, as "8080:80" or "5353:53/udp". It must be empty for a job.
	Ports contract.List[string] `json:"ports" yaml:"ports" validate:"dive,required" swarmpact:"port"`

	// Args is passed to the image's entrypoint unchanged, without a shell. Nil keeps the image's command.
	Args contract.List[string] `json:"args,omitzero" yaml:"args,omitempty" validate:"omitempty,min=1" swarmpact:"argument"`

	// Mode says how tasks are scheduled. Without it Docker runs one replica.
	Mode *Mode `json:"mode,omitempty" yaml:"mode,omitempty"`

	// Placement limits the nodes that get tasks.
	Placement *Placement `json:"placement,omitempty" yaml:"placement,omitempty"`

	// RestartPolicy turns restarts off. A job can be proven only if it has one.
	RestartPolicy *RestartPolicy `json:"restartPolicy,omitempty" yaml:"restartPolicy,omitempty"`

	// AccessHostDockerSock mounts the node's /var/run/docker.sock, which gives the container full control of the node.
	AccessHostDockerSock *bool `json:"accessHostDockerSock,omitempty" yaml:"accessHostDockerSock,omitempty"`

	// Resources holds the memory limit and the bind mounts.
	Resources *Resources `json:"resources,omitempty" yaml:"resources,omitempty"`

	// Healthcheck replaces the image's health check.
	Healthcheck *Healthcheck `json:"healthcheck,omitempty" yaml:"healthcheck,omitempty"`

	NoOtherKeys noOtherKeys `json:"-" yaml:",inline"` // leave it nil; it makes YAML refuse an unknown key
}

// SecretReference mounts a secret in a container. If File is nil, its JSON is just the name.
type SecretReference struct {
	// Secret is the secret's name.
	Secret string `json:"secret" yaml:"secret" validate:"required,max=255" swarmpact:"name" bare:""`

	// File sets the path, owner and mode. Nil means /run/secrets/NAME, owned by root, with mode 0444.
	File *FileTarget `json:"file" yaml:"file"`
}

// ConfigReference mounts a config in a container. If File is nil, its JSON is just the name.
type ConfigReference struct {
	// Config is the config's name.
	Config string `json:"config" yaml:"config" validate:"required,max=255" swarmpact:"name" bare:""`

	// File sets the path, owner and mode. Nil means /NAME, owned by root, with mode 0444.
	File *FileTarget `json:"file" yaml:"file"`
}

// FileTarget is the file that holds a secret or a config.
type FileTarget struct {
	// Name is the file's path. A relative path is under /run/secrets for a secret, and under / for a config.
	Name string `json:"name" yaml:"name" validate:"required" swarmpact:"filePath"`

	// UID is the owner's numeric user id. The default is "0".
	UID string `json:"uid,omitempty" yaml:"uid,omitempty" swarmpact:"owner"`

	// GID is the numeric group id. The default is "0".
	GID string `json:"gid,omitempty" yaml:"gid,omitempty" swarmpact:"owner"`

	// Mode holds the permission bits, at most 0777. The default is 0444. JSON numbers are decimal, so in JSON
	// 0444 is written 292.
	Mode *int `json:"mode,omitempty" yaml:"mode,omitempty" validate:"omitempty,min=0,max=511" swarmpact:"fileMode"`

	NoOtherKeys noOtherKeys `json:"-" yaml:",inline"` // leave it nil; it makes YAML refuse an unknown key
}

// Mode says whether a service is replicated or a global job.
type Mode struct {
	// Type chooses the variant.
	Type ModeType `json:"type" yaml:"type" validate:"oneof=replicated global-job"`

	// Replicas is the number of tasks of a replicated service; 0 runs nothing. A job must leave it 0.
	Replicas int64 `json:"replicas" yaml:"replicas" validate:"excluded_unless=Type replicated,min=0,max=9007199254740991"`
}

// NewReplicatedMode returns the mode that keeps the given number of tasks running.
func NewReplicatedMode(replicas int64) *Mode {
	return &Mode{Type: ModeTypeReplicated, Replicas: replicas}
}

// NewGlobalJobMode returns the mode that runs a task to completion on every eligible node.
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
	Constraints contract.List[string] `json:"constraints" yaml:"constraints" validate:"dive,required" swarmpact:"constraint"`

	NoOtherKeys noOtherKeys `json:"-" yaml:",inline"` // leave it nil; it makes YAML refuse an unknown key
}

// RestartPolicy says when Swarm replaces a task that has ended.
type RestartPolicy struct {
	// Condition is always [RestartConditionNone].
	Condition RestartCondition `json:"condition" yaml:"condition" validate:"oneof=none"`
}

// RestartCondition is the condition of a [RestartPolicy].
type RestartCondition string

// RestartConditionNone asks for no restarts. Swarm still runs a global job again on a node where it failed.
const RestartConditionNone RestartCondition = "none"

// Values lists every RestartCondition.
func (RestartCondition) Values() []RestartCondition { return []RestartCondition{RestartConditionNone} }

// Resources holds a container's memory limit and bind mounts.
type Resources struct {
	// MemorySizeMB is the memory limit, in units of 1,000,000 bytes. It must be at least 7. Nil sets no limit.
	MemorySizeMB *int64 `json:"memorySizeMB,omitempty" yaml:"memorySizeMB,omitempty" validate:"omitempty,min=7,max=9223372036854"`

	// VolumeMounts lists the bind mounts. No two may have the same container path.
	VolumeMounts contract.List[BindMount] `json:"volumeMounts,omitzero" yaml:"volumeMounts,omitempty" validate:"dive"`

	NoOtherKeys noOtherKeys `json:"-" yaml:",inline"` // leave it nil; it makes YAML refuse an unknown key
}

// BindMount mounts a path of the node inside a container.
type BindMount struct {
	// HostFSPath is the absolute path on the node. A node that lacks the path rejects the task.
	HostFSPath string `json:"hostFsPath" yaml:"hostFsPath" validate:"required" swarmpact:"mountPath"`

	// ContainerFSPath is the absolute path in the container, other than /.
	ContainerFSPath string `json:"containerFsPath" yaml:"containerFsPath" validate:"required" swarmpact:"mountPath"`

	// ReadOnly keeps the container from writing there.
	ReadOnly *bool `json:"readOnly,omitempty" yaml:"readOnly,omitempty"`

	NoOtherKeys noOtherKeys `json:"-" yaml:",inline"` // leave it nil; it makes YAML refuse an unknown key
}

// Healthcheck says how to tell that a container works. A number that is nil or 0 keeps the image's
// setting, or else Docker's. A duration is at most a day, and an interval or time-out at least 100 ms.
type Healthcheck struct {
	// Test is ["NONE"] to turn the image's check off, ["CMD", program, args…] or ["CMD-SHELL", command].
	Test contract.List[string] `json:"test" yaml:"test" validate:"min=1" swarmpact:"argument"`

	// IntervalMS is the time between checks, in milliseconds.
	IntervalMS *int64 `json:"intervalMs,omitempty" yaml:"intervalMs,omitempty" validate:"omitempty,min=0,max=86400000" swarmpact:"milliseconds"`

	// TimeoutMS is how long one check may take, in milliseconds.
	TimeoutMS *int64 `json:"timeoutMs,omitempty" yaml:"timeoutMs,omitempty" validate:"omitempty,min=0,max=86400000" swarmpact:"milliseconds"`

	// StartPeriodMS is how long after the start failures do not count, in milliseconds.
	StartPeriodMS *int64 `json:"startPeriodMs,omitempty" yaml:"startPeriodMs,omitempty" validate:"omitempty,min=0,max=86400000" swarmpact:"milliseconds"`

	// Retries is how many failures in a row make the container unhealthy.
	Retries *int `json:"retries,omitempty" yaml:"retries,omitempty" validate:"omitempty,min=0,max=2147483647"`

	NoOtherKeys noOtherKeys `json:"-" yaml:",inline"` // leave it nil; it makes YAML refuse an unknown key
}
