package documents

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// unsealed stands for a document's right digest until the document is written.
const unsealed = "sha256:unsealed"

type tree = map[string]any

// sealed returns the document's text with the right digest in the place of unsealed, so that a fault
// which was put in is the only one.
func (n *node) sealed() string {
	text := n.String()
	if !strings.Contains(text, unsealed) {
		return text
	}
	root := decode(text)
	if inner, ok := root["observation"].(tree); ok {
		root = inner
	}
	input := targetSetInput(root)
	for _, name := range []string{"snapshot", "managerSnapshot"} {
		if snapshot, ok := root[name].(tree); ok {
			input = snapshotInput(root["swarmClusterId"], snapshot)
		}
	}
	return strings.ReplaceAll(text, unsealed, sha(input))
}

// decode reads what it can. It gives up only on a fault that leaves the document without any digest.
func decode(text string) tree {
	var root tree
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &root)
	return root
}

func observationInput(version int, observation tree) string {
	return canonical(tree{"domain": fmt.Sprint("serve.zone/spark-swarm-observation-v", version), "observation": observation})
}

func snapshotInput(swarmClusterID any, snapshot tree) string {
	delete(snapshot, "snapshotDigest")
	return canonical(tree{"domain": "serve.zone/swarm-manager-snapshot-v1", "snapshot": snapshot, "swarmClusterId": swarmClusterID})
}

func targetSetInput(set tree) string {
	covered := tree{}
	for _, name := range []string{"cloudlyClusterId", "schemaVersion", "swarmClusterId", "targets"} {
		covered[name] = set[name]
	}
	return canonical(tree{"domain": "serve.zone/cluster-runtime-target-set-v1", "targetSet": covered})
}

func canonical(value any) string {
	data, err := json.Marshal(value)
	text := jsontext.Value(data)
	if err == nil {
		err = text.Canonicalize()
	}
	if err != nil {
		panic(err)
	}
	return string(text)
}

func sha(input string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(input))) }
