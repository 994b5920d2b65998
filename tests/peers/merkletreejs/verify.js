// Reads proofs as JSON Lines, and prints for each whether merkletreejs accepts its root_proof.
const { createHash } = require("node:crypto");
const { readFileSync } = require("node:fs");
const { MerkleTree } = require("merkletreejs");

const sha256 = (data) => createHash("sha256").update(data).digest();

for (const line of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const { entry, root_proof, seal } = JSON.parse(line);
  const holds = MerkleTree.verify(root_proof, entry.hash, seal.root, sha256, { sortPairs: true });
  console.log(holds ? "ok" : "root_proof");
}
