// What the page reads of the API's answers. openapi.yaml has them in full.
type Query = Record<string, string | number | boolean | string[] | null | undefined>;
type Child = Node | string | number | false | null | undefined | Child[];
type Reach = "action" | "by_design" | "profile_delivered" | "dead";

interface Page<T> {
  items: T[];
  next_cursor: string | null;
}
interface About {
  audit: string;
  token: string | null;
  scope: { all_tenants: boolean; tenant: string | null; layer: string | null };
}
interface SessionName {
  tenant: string;
  session_id: string;
}
interface Session extends SessionName {
  state: string | null;
  task_id: string | null;
  intent: string | null;
  record_count: number;
  advisory_count: number;
  last_event_at: string | null;
  split: boolean | null;
  redacted: boolean | null;
  pruned_at: string | null;
}
interface Entry {
  position: number;
  event: "record" | "rule" | "session_start" | "finalize";
  late: boolean;
  conflict: boolean;
  id?: string;
  type?: string;
  task_id?: string | null;
  agent_id?: string;
  timestamp?: string | null;
  layer?: string;
  claim?: string | null;
  refs?: string[];
  content?: string | null;
  intent?: string | null;
  attributes?: Record<string, string> | null;
  hash?: string;
  prev_hash?: string | null;
  expected_records?: number | null;
}
interface Advisory extends SessionName {
  check: string;
  severity: string;
  evidence: { records: string[]; length: number }[];
  recommendation: string;
  decision_hash: string;
  timestamp_logical: number;
  graph: "citation" | "chain" | null;
  entries: string[];
  agent_id: string | null;
  limit_reached: boolean;
}
interface GraphNode {
  id: string;
  kind: "record" | "rule" | "claim";
  reach: Reach;
  cyclic: boolean;
  entries: { id: string }[];
  /** Not from the API: who said it, where the page has looked that up. */
  caption?: string;
}
interface GraphEdge {
  from: string;
  to: string;
  graph: "citation" | "chain";
  cyclic: boolean;
}
interface Drawing {
  nodes: GraphNode[];
  edges: GraphEdge[];
  omitted_nodes: number;
}
interface Seal extends SessionName {
  root: string;
  log_root: string;
  log_size: number;
  record_count: number;
  finalized_at: string | null;
  advisory_count: number;
  cyclic_nodes: number;
  dead: number;
  ledger_index: number | null;
}
interface Verification {
  ok: boolean;
  differences: number;
  entries: number;
  pending: number;
  pruned: number;
  remarks: { subject: string; position: number | null; message: string }[];
}
interface Checkpoint {
  origin: string;
  size: number;
  root: string | null;
  signed: boolean;
  diverged: boolean;
  note: string | null;
}
interface Rejection {
  code: string;
  message: string;
  tenant: string | null;
  session_id: string | null;
  topic: string;
  kafka_partition: number;
  kafka_offset: number;
  kafka_time: string | null;
}

/** What a view is given, and what it gives. `mounted` is called once the body is in the document. */
interface Visit {
  about: About;
  query: URLSearchParams;
}
interface View {
  title: string;
  body: Child;
  mounted?: () => void;
}
