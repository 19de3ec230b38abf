import { members, open } from "../shape/objects.js";
import { boolean, count, id, name, oneOf, text, time } from "../shape/scalars.js";
import { arrayOf } from "../shape/shape.js";
import { nodeMetrics } from "./metrics.js";

export const serviceRuntimeInfo = open(
  members(
    { name, running: boolean, checkedAt: time },
    {
      serviceId: text,
      image: text,
      desiredImage: text,
      imageVersion: text,
      runningImageId: text,
      runningTaskCount: count,
      updatedAt: time,
      error: text,
    },
  ),
);

export const nodeRuntimeInfo = open(
  members(
    {
      runtime: oneOf("spark"),
      nodeId: id,
      platform: name,
      arch: name,
      sparkVersion: name,
      cloudlyConnectionStatus: oneOf("not-configured", "connecting", "connected", "failed"),
      dockerAvailable: boolean,
      checkedAt: time,
    },
    {
      mode: oneOf("cloudly", "coreflow-node"),
      hostname: text,
      osRelease: text,
      cloudlyUrl: text,
      swarmNodeId: text,
      serveZoneServices: arrayOf(serviceRuntimeInfo),
      lastError: text,
    },
  ),
);

const sshKey = open(members({ keyName: name, public: text }, { private: text }));

const clusterNodeData = open(
  members(
    {
      clusterId: id,
      nodeType: oneOf("baremetal", "vm", "container"),
      status: oneOf("initializing", "online", "offline", "maintenance"),
      role: oneOf("master", "worker"),
      joinedAt: time,
      lastHealthCheck: time,
      sshKeys: arrayOf(sshKey),
      requiredDebianPackages: arrayOf(name),
    },
    { baremetalId: text, metrics: nodeMetrics, sparkRuntimeInfo: nodeRuntimeInfo, swarmNodeId: text },
  ),
);

export const clusterNode = open(members({ id, data: clusterNodeData }));
