// Sends one audited session to loopseal, and prints its id.
//
// usage: node dist/producer.js BROKERS [TOPIC]

import { createHash, randomUUID } from "node:crypto";
import { Kafka, logLevel, Partitioners, type Producer } from "kafkajs";

const NO_PREVIOUS = "0".repeat(64);

interface Thought {
  agent: string;
  type: string;
  content: string;
  /** Each task has a chain of its own, so parallel branches need different ones. */
  task?: string;
  /** What it asserts. */
  claim?: string;
  /** What it rests on. */
  refs?: string[];
}

class Session {
  readonly id: string = randomUUID();
  private count = 0;
  private readonly lastHash = new Map<string, string>();

  constructor(
    private readonly producer: Producer,
    private readonly topic: string,
  ) {}

  /** Sends a record and returns its id, for later refs. */
  async record({ agent, type, content, task = "main", claim, refs }: Thought): Promise<string> {
    // The hash depends on these keys being in alphabetical order.
    const hashed = {
      content,
      id: `r${++this.count}`,
      prev_hash: this.lastHash.get(task) ?? NO_PREVIOUS,
      task_id: task,
      timestamp: new Date().toISOString(),
      type,
    };
    const hash = createHash("sha256").update(JSON.stringify(hashed)).digest("hex");
    this.lastHash.set(task, hash);
    await this.send({ ...hashed, hash, agent_id: agent, claim, refs });
    return hashed.id;
  }

  /** With the count, loopseal waits for every record before it seals. */
  async finalize(): Promise<void> {
    await this.send({ event: "finalize", expected_records: this.count });
  }

  private async send(event: object): Promise<void> {
    const value = JSON.stringify({ session_id: this.id, ...event });
    await this.producer.send({ topic: this.topic, messages: [{ key: this.id, value }] });
  }
}

const [brokers, topic = "thought-events"] = process.argv.slice(2);
if (!brokers) {
  console.error("usage: node dist/producer.js BROKERS [TOPIC]");
  process.exit(2);
}

// This partitioner picks the partition that Java and `loopseal send` pick for the same key.
const kafka = new Kafka({ brokers: brokers.split(","), logLevel: logLevel.ERROR });
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
await producer.connect();
try {
  const session = new Session(producer, topic);
  const sales = { agent: "sales", task: "sales", type: "analysis", claim: "takings-rise" };
  const site = { agent: "site", task: "site", type: "analysis", claim: "good-site" };

  const plan = await session.record({
    agent: "planner",
    type: "plan",
    content: "Find out whether the café's lease should be renewed.",
  });
  await session.record({ ...sales, content: "Takings should rise.", refs: [plan] });
  await session.record({ ...site, content: "Rising takings show a good site.", refs: ["claim:takings-rise"] });
  // This closes a circle: each of the two claims is now the evidence for the other.
  await session.record({ ...sales, content: "A good site will lift takings.", refs: ["claim:good-site"] });
  await session.record({
    agent: "planner",
    type: "decision",
    content: "Renew the lease.",
    refs: ["claim:takings-rise"],
  });
  await session.finalize();
  console.log(session.id);
} finally {
  await producer.disconnect();
}
