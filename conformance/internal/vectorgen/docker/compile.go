package docker

import "github.com/swarmpact/swarmpact/conformance/internal/vector"

const (
	smallestSpec = `{"Name":"web","TaskTemplate":{"ContainerSpec":{"Image":"app:1"}}}`
	inContainer  = "TaskTemplate.ContainerSpec."
)

// compilations gathers the compile vectors. Each starts from the smallest descriptor, whose image has two
// tags. An edit's path starts at the request.
type compilations []vector.Vector

func compileRequest(edits []string) any {
	resolved := object{"image": object{"repoTags": of("other:2", "app:1"), "repoDigests": of("app@" + sumA)}}
	return edited(object{"op": "compile", "descriptor": parse(smallestDescriptor), "resolved": resolved}, edits...)
}

func (c *compilations) gives(name, why string, edits []string, specEdits ...string) {
	*c = append(*c, vector.New(name, why, compileRequest(edits), object{"spec": edited(parse(smallestSpec), specEdits...)}))
}

func (c *compilations) refuses(name, why, problem string, edits ...string) {
	*c = append(*c, vector.New(name, why, compileRequest(edits), verdict(problem)))
}

func compileSuite() []vector.Vector {
	var c compilations
	c.gives("smallest", "no mode, no limit and no restart policy unless asked for", nil)
	c.images()
	c.names()
	c.members()
	c.captured()
	c.refuses("invalid-descriptor", "the descriptor's own rules hold", "format $.name", `descriptor.name="a.b"`)
	c.refuses("unknown-member", "the descriptor is closed", "unknown-member $.command", `descriptor.command=["sh"]`)
	return c
}

func (c *compilations) images() {
	const immutable, mutable = "descriptor.immutableImageReference=", "descriptor.mutableImageReference="
	const pulled, noTags = "resolved.image.pulledReference=", "resolved.image.repoTags=[]"
	runs := func(image string) string { return inContainer + "Image=" + text(image) }
	c.gives("image/first-tag", "an image id", of(`descriptor.image="`+sumB+`"`), runs("other:2"))
	c.gives("image/digest-is-no-tag", "a digest never gives way to a tag", of(`descriptor.image="app:1@`+sumA+`"`), runs("app:1@"+sumA))
	c.gives("image/digest", "it is kept, and needs no tag", of(noTags, "descriptor.image="+text("app@"+sumA)), runs("app@"+sumA))
	c.refuses("image/other-digest", "the tag beside it does not help", "consistency $.image", "descriptor.image="+text("app:1@"+sumB))
	c.refuses("image/digest-of-other-repository", "the repository counts too", "consistency $.image", "descriptor.image="+text("other@"+sumA))
	c.refuses("image/other-tag", "a tag never gives way to another", "consistency $.image", `descriptor.image="app:2"`)
	c.refuses("image/explicit-latest", "a written :latest is a tag, not a bare name", "consistency $.image", `descriptor.image="app:latest"`)
	c.gives("image/short-id", "an image id may be cut to 12 digits", of("descriptor.image="+text(sumB[:19])), runs("other:2"))
	c.gives("image/bare-name-first-tag", "a bare name without :latest among the tags", of(`descriptor.image="app"`), runs("other:2"))
	c.gives("image/id-skips-placeholder", "what is no reference is no tag",
		of("descriptor.image="+text(sumB), `resolved.image.repoTags=["<none>:<none>","other:2"]`), runs("other:2"))
	c.refuses("image/id-without-tags", "there is no tag to run it under", "consistency $.image", "descriptor.image="+text(sumB), noTags)
	c.gives("image/normalized", "compared in normal form, written as given", of(`descriptor.image="docker.io/library/app:1"`), runs("docker.io/library/app:1"))
	c.gives("image/bare-name", "a bare name means :latest", of(`descriptor.image="app"`, `resolved.image.repoTags.2="app:latest"`), runs("app"))
	c.refuses("image/placeholder-tag", "the image lacks the tag that is asked for", "consistency $.image", `resolved.image.repoTags=["<none>:<none>","other:2"]`)
	c.refuses("image/no-tags", "one of the two references is needed", "consistency $.image", noTags)
	c.gives("immutable", "it needs no tag", of(noTags, immutable+text("app@"+sumA)), runs("app@"+sumA))
	c.gives("immutable/normalized", "compared in normal form, written as given", of(immutable+text("docker.io/library/app@"+sumA)), runs("docker.io/library/app@"+sumA))
	c.refuses("immutable/other-digest", "it must be among repoDigests", "consistency $.immutableImageReference", immutable+text("app@"+sumB))
	c.refuses("immutable/other-repository", "the repository counts too", "consistency $.immutableImageReference", immutable+text("other@"+sumA))
	c.gives("mutable", "it needs no tag", of(noTags, mutable+`"app:3"`, pulled+`"app:3"`), runs("app:3"))
	c.gives("mutable/normalized", "compared in normal form", of(mutable+`"app:latest"`, pulled+`"docker.io/library/app"`), runs("app:latest"))
	c.refuses("mutable/not-pulled", "being among the tags is not enough", "consistency $.mutableImageReference", mutable+`"app:1"`)
	c.refuses("mutable/pulled-by-digest", "a tag beside a digest is ignored", "consistency $.mutableImageReference", mutable+`"app:1"`, pulled+text("app:1@"+sumA))
}

func (c *compilations) names() {
	const networks, secrets, configs = `resolved.networks={"a":"id-a","b":"id-b","c":"id-a"}`, `resolved.secrets={"s":"id-s"}`, `resolved.configs={"c":"id-c"}`
	c.gives("networks", "by id, in order, with no empty alias", of(networks, `descriptor.networks=["b","a"]`),
		`TaskTemplate.Networks=[{"Target":"id-b"},{"Target":"id-a"}]`)
	c.gives("networks/alias", "on each network", of(networks, `descriptor.networks=["a","b"]`, `descriptor.networkAlias="app"`),
		`TaskTemplate.Networks=[{"Target":"id-a","Aliases":["app"]},{"Target":"id-b","Aliases":["app"]}]`)
	c.gives("networks/alias-alone", "without a network it has no place", of(`descriptor.networkAlias="app"`))
	c.refuses("networks/unresolved", "names match exactly", "consistency $.networks[1]", networks, `descriptor.networks=["a","B"]`)
	c.refuses("networks/one-id-twice", "two names of one network", "consistency $.networks[1]", networks, `descriptor.networks=["a","c"]`)

	c.gives("secrets", "Docker's defaults fill what is left out",
		of(secrets, `descriptor.secrets=["s",{"secret":"s","file":{"name":"t"}},{"secret":"s","file":{"name":"/u","uid":"033","gid":"34","mode":0}}]`),
		inContainer+`Secrets=[{"SecretID":"id-s","SecretName":"s","File":{"Name":"s","UID":"0","GID":"0","Mode":292}},
			{"SecretID":"id-s","SecretName":"s","File":{"Name":"t","UID":"0","GID":"0","Mode":292}},
			{"SecretID":"id-s","SecretName":"s","File":{"Name":"/u","UID":"033","GID":"34","Mode":0}}]`)
	c.gives("configs", "likewise", of(configs, `descriptor.configs=["c",{"config":"c","file":{"name":"etc//c","gid":"5","mode":511}}]`),
		inContainer+`Configs=[{"ConfigID":"id-c","ConfigName":"c","File":{"Name":"c","UID":"0","GID":"0","Mode":292}},
			{"ConfigID":"id-c","ConfigName":"c","File":{"Name":"etc//c","UID":"0","GID":"5","Mode":511}}]`)
	c.refuses("secrets/unresolved", "a config of that name is no secret", "consistency $.secrets[0]", configs, `descriptor.secrets=["c"]`)
	c.refuses("secrets/unresolved-object", "the problem is at the element", "consistency $.secrets[0]", `descriptor.secrets=[{"secret":"s","file":{"name":"t"}}]`)
	c.refuses("configs/unresolved", "a secret of that name is no config", "consistency $.configs[0]", secrets, `descriptor.configs=["s"]`)
}

func (c *compilations) members() {
	const labels = `{"owner":"ops","empty":""}`
	c.gives("labels", "on the service and on its containers", of("descriptor.labels="+labels), "Labels="+labels, inContainer+"Labels="+labels)
	c.gives("ports", "in order", of(`descriptor.ports=["8080:80","53:5353/udp","9:9/sctp","1:65535/tcp"]`),
		`EndpointSpec.Ports=[{"Protocol":"tcp","PublishedPort":8080,"TargetPort":80},{"Protocol":"udp","PublishedPort":53,"TargetPort":5353},
			{"Protocol":"sctp","PublishedPort":9,"TargetPort":9},{"Protocol":"tcp","PublishedPort":1,"TargetPort":65535}]`)
	c.gives("args", "verbatim, and never Command", of(`descriptor.args=["a b","","{{x"]`), inContainer+`Args=["a b","","{{x"]`)
	c.gives("mode/replicas", "a replicated service", of(`descriptor.mode={"type":"replicated","replicas":3}`), "Mode.Replicated.Replicas=3")
	c.gives("mode/no-replicas", "0 is written, or the engine would run 1", of(`descriptor.mode={"type":"replicated","replicas":0}`), "Mode.Replicated.Replicas=0")
	c.gives("mode/job", "with no UpdateConfig and no restart policy of its own", of(`descriptor.mode={"type":"global-job"}`), "Mode.GlobalJob={}")
	c.refuses("placement", "no node has the key", "format $.placement.constraints[0]", `descriptor.placement.constraints=["zz == B"," node.role!=worker"]`)
	c.gives("placement/verbatim", "and in order", of(`descriptor.placement.constraints=["node.labels.z == B"," node.role!=worker"]`),
		`TaskTemplate.Placement.Constraints=["node.labels.z == B"," node.role!=worker"]`)
	c.gives("restart-policy", "no restarts", of(`descriptor.restartPolicy.condition="none"`), `TaskTemplate.RestartPolicy.Condition="none"`)
	c.gives("memory", "a megabyte is 1,000,000 bytes", of("descriptor.resources.memorySizeMB=7"), "TaskTemplate.Resources.Limits.MemoryBytes=7000000")
	c.gives("mounts", "the socket first, then in order and verbatim", of("descriptor.accessHostDockerSock=true",
		`descriptor.resources.volumeMounts=[{"hostFsPath":"/h/","containerFsPath":"/z","readOnly":false},{"hostFsPath":"/h","containerFsPath":"//a","readOnly":true}]`),
		inContainer+`Mounts=[{"Type":"bind","Source":"/var/run/docker.sock","Target":"/var/run/docker.sock"},
			{"Type":"bind","Source":"/h/","Target":"/z"},{"Type":"bind","Source":"/h","Target":"//a","ReadOnly":true}]`)
	c.gives("mounts/no-socket", "false is as absent", of("descriptor.accessHostDockerSock=false", "descriptor.resources={}"))
	c.refuses("healthcheck", "two durations in other units", "range $.healthcheck.intervalMs, range $.healthcheck.startPeriodMs",
		`descriptor.healthcheck={"test":["CMD","true"],"intervalMs":1,"timeoutMs":2000,"startPeriodMs":9007199254,"retries":2147483647}`)
	c.gives("healthcheck/durations", "milliseconds become nanoseconds",
		of(`descriptor.healthcheck={"test":["CMD","true"],"intervalMs":100,"timeoutMs":2000,"startPeriodMs":86400000,"retries":2147483647}`),
		inContainer+`Healthcheck={"Test":["CMD","true"],"Interval":100000000,"Timeout":2000000000,"StartPeriod":86400000000000,"Retries":2147483647}`)
	c.gives("healthcheck/none", "the image's check is turned off", of(`descriptor.healthcheck.test=["NONE"]`), inContainer+`Healthcheck.Test=["NONE"]`)
}

// captured expects the spec that a real engine stored for a job.
func (c *compilations) captured() {
	const from = "job-constrained/0-done.service"
	stored := at(capture(from), "Spec")
	image := text(at(stored, inContainer+"Image"))
	request := compileRequest(of(
		"descriptor.name="+text(at(stored, "Name")), "descriptor.args="+text(at(stored, inContainer+"Args")),
		"descriptor.immutableImageReference="+image, "resolved.image.repoDigests.0="+image,
		`descriptor.mode.type="global-job"`, `descriptor.restartPolicy.condition="none"`,
		`descriptor.placement.constraints=["node.labels.gen == g1","node.platform.os==linux"]`,
		`descriptor.resources.volumeMounts=[{"hostFsPath":"/run/node/host","containerFsPath":"/host"}]`,
	))
	*c = append(*c, vector.New("as-stored", origin("the engine's defaults do not count; its labels are left out", false, from),
		request, object{"spec": edited(stored, "Labels")}))
}
