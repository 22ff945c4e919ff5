// The replies of src/web/ui.

import { Amounts } from "./lib/format";

export const HEDDLE = "/ws/v1/heddle";
export const UI = `${HEDDLE}/ui`;

export interface Session {
  version: string;
  user: string | null;
  account: string | null; // the caller's on the manager's machine, if it gave no name
}

export interface Rows<T> {
  total: number;
  rows: T[];
}

export interface Listing<T> extends Rows<T> {
  states: Record<string, number>;
}

export interface Usage {
  used: Amounts;
  pending: Amounts;
  reserved: Amounts;
  containers: number;
  pendingContainers: number;
}

export interface Overview extends Usage {
  started: number;
  size: Amounts;
  running: number;
  accepted: number;
  activeNodes: number;
  unhealthyNodes: number;
  drainingNodes: number;
  lostNodes: number;
}

export type History = Record<
  | "times"
  | `${"total" | "used" | "pending"}${"Mb" | "Vcores"}`
  | "containers"
  | "pendingContainers"
  | "running"
  | "accepted",
  number[]
>;

export interface Summary {
  started: number;
  elapsed: number;
  used: Amounts;
  containers: number;
  pendingContainers: number;
  diagnostics: string;
}

export interface Application<Details = Summary> {
  id: string;
  name: string;
  user: string;
  queue: string;
  type: string;
  tags: string[];
  priority: number;
  state: string; // for one that has finished, what its master reported
  progress: number;
  details?: Details; // for those who may view it
}

export interface Particulars extends Summary {
  launched: number;
  finished: number;
  expires: number;
  unmanaged: boolean;
  label: string;
  logStatus: string;
  pending: Amounts;
  reserved: Amounts;
  resourceSeconds: Amounts;
  preemptedContainers: number;
  ownPages: string | null;
  attempts: Attempt[];
  live: Rows<Container>;
}

export interface Attempt {
  id: string;
  state: string;
  started: number;
  finished: number;
  diagnostics: string;
  blacklist: string[];
  master?: { id: string; node: string };
}

export interface Container {
  id: string;
  node: string;
  application: string;
  name: string;
  user: string;
  details?: { size: Amounts; priority: number; created: number; master: boolean };
}

export interface Place {
  id: string;
  address: string;
  hasViewer: boolean; // Hadoop's nodes have none
}

export interface Node {
  id: string;
  state: string;
  rack: string;
  label: string;
  health: string;
  containers: number;
  used: Amounts;
  size: Amounts;
  machineMemory: number;
  machineCpu: number;
}

export interface WholeNode extends Node {
  version: string;
  address: string;
  healthChecked: number;
  machine: Amounts;
  live: Rows<Container>;
}

export interface Partition extends Usage {
  label: string;
  exclusive: boolean;
  nodes: number;
  size: Amounts;
  borrowed: Amounts;
}

export interface Origin {
  key: string | null;
  file: string | null;
  line: number | null;
}

export interface Setting extends Origin {
  value: string;
}

export interface Queue extends Usage {
  path: string;
  name: string;
  leaf: boolean;
  children: number;
  onDemand: boolean;
  state: string;
  running: number;
  accepted: number;
  guarantee: Amounts;
  maximum: Amounts;
  borrowed: Amounts;
  protection: (Setting & { from: string }) | null;
}

export interface QueueContext {
  size: Amounts;
  preempts: boolean;
  fair: boolean;
  partitions: string[];
}

export interface QueueTree extends QueueContext {
  rows: (Queue & { depth: number; open: boolean })[];
}

export interface QueueUser extends Usage {
  name: string;
  active: number;
  held: number;
  limit: Amounts | null;
}

export interface WholeQueue extends QueueContext {
  queue: Queue;
  settings: Record<string, Setting>;
  users: QueueUser[];
  labels: string[];
  largestContainer: Amounts;
  masters?: { used: Amounts; limit: Amounts };
}

export function hasEnded(application: { state: string }): boolean {
  return ["FINISHED", "FAILED", "KILLED"].includes(application.state);
}
