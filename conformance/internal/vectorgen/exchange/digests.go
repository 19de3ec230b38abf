package exchange

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/swarmpact/swarmpact/contract"
)

// These follow "Digests" in docs/wire.md, and do not ask the library.

type object = map[string]any

func sum(input object) contract.Digest {
	text := jsontext.Value(must(json.Marshal(input)))
	must(0, text.Canonicalize())
	return contract.Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(text)))
}

func observationDigest(o contract.ObservationV2) contract.Digest {
	return sum(object{"domain": "serve.zone/spark-swarm-observation-v2", "observation": o})
}

func snapshotDigest(swarmID string, s *contract.ManagerSnapshot) contract.Digest {
	return sum(object{"domain": "serve.zone/swarm-manager-snapshot-v1", "swarmClusterId": swarmID, "snapshot": object{
		"snapshotVersion": s.SnapshotVersion, "nodeCount": s.NodeCount, "managerCount": s.ManagerCount, "nodes": s.Nodes,
	}})
}

func targetSetDigest(targets []contract.Target) contract.Digest {
	return sum(object{"domain": "serve.zone/cluster-runtime-target-set-v1", "targetSet": object{
		"cloudlyClusterId": clusterID, "schemaVersion": 1, "swarmClusterId": swarm, "targets": targets,
	}})
}
