// Folds each loop into one group: the run of siblings from its first repeated step to its last.
import { listed, number } from "../format.js";

// A loop is over after so many other steps in a row, as for the check: see docs/advisories.md.
const WINDOW = 10;

/** @typedef {{parent: Step | null, first: number, last: number, members: Set<Step>, advisories: Advisory[]}} Range */

/**
 * An advisory names the steps up to the one that raised it. The agent may go on, and that raises no other.
 * @param {Advisory} advisory @param {Step[]} steps By position. @param {Map<string, Step>} byId
 */
function membersOf(advisory, steps, byId) {
  const members = advisory.entries.flatMap((id) => byId.get(id) ?? []);
  const latest = members.at(-1);
  if (!latest) return members;
  const fingerprints = new Set(members.map((step) => step.entry.fingerprint));
  for (let i = steps.indexOf(latest) + 1, others = 0; i < steps.length && others < WINDOW; i++) {
    const { fingerprint } = steps[i].entry;
    if (!fingerprint) continue;
    if (fingerprints.has(fingerprint)) (members.push(steps[i]), (others = 0));
    else if (steps[i].kind === "tool" && latest.kind !== "tool") break;
    else if ((steps[i].kind === "tool") === (latest.kind === "tool")) others++;
  }
  return members;
}

/** @param {Advisory} advisory @param {Step[]} members At least one. @returns {Range} */
function rangeOf(advisory, members) {
  const first = members.reduce((least, step) => (step.index < least.index ? step : least));
  const last = members.reduce((most, step) => Math.max(most, step.index), 0);
  let parent = first.parent;
  while (parent && parent.lastIndex < last) parent = parent.parent;
  return { parent, first: first.index, last, members: new Set(members), advisories: [advisory] };
}

/** @param {Range} range @param {Step[]} children @returns {Step} */
function groupOf({ parent, members, advisories }, children) {
  /** @type {Map<unknown, Step[]>} */
  const alike = new Map();
  for (const step of members) {
    const key = step.entry.fingerprint ?? step.name;
    alike.get(key)?.push(step) ?? alike.set(key, [step]);
  }
  const repeats = [...alike.values()];
  const names = repeats.map(
    (all) => `${all[0].kind === "tool" ? all[0].name : `${all[0].agent}'s message`} × ${number(all.length)}`,
  );
  const timed = children.filter((child) => child.end !== null);
  const [{ entry, agent, preview }] = members;
  const group = {
    key: advisories[0].decision_hash,
    entry,
    kind: /** @type {const} */ ("loop"),
    name: listed(names, 3),
    preview: repeats.length === 1 ? preview : "",
    start: children[0].start,
    end: timed.length > 0 ? timed.reduce((latest, child) => Math.max(latest, child.end ?? 0), 0) : null,
    failed: false,
    agent: [...members].every((step) => step.agent === agent) ? agent : null,
    parent,
    children,
    depth: 0,
    index: children[0].index,
    lastIndex: children[children.length - 1].lastIndex,
    loop: { advisories, repeats },
  };
  for (const child of children) child.parent = group;
  return group;
}

/** Loops that share a sibling become one group. @param {Step[]} siblings @param {Range[]} ranges By their first steps. */
function fold(siblings, ranges) {
  const folded = [];
  for (let i = 0, r = 0; i < siblings.length;) {
    const range = ranges[r];
    if (!range || siblings[i].lastIndex < range.first) {
      folded.push(siblings[i++]);
      continue;
    }
    const from = i;
    for (r++; i < siblings.length && siblings[i].index <= range.last; i++)
      for (; r < ranges.length && ranges[r].first <= siblings[i].lastIndex; r++) {
        range.last = Math.max(range.last, ranges[r].last);
        range.advisories.push(...ranges[r].advisories);
        for (const step of ranges[r].members) range.members.add(step);
      }
    folded.push(groupOf(range, siblings.slice(from, i)));
  }
  return folded;
}

/**
 * Returns the new roots.
 * @param {Step[]} roots With their indexes set. @param {Advisory[]} loops
 * @param {Step[]} steps By position. @param {Map<string, Step>} byId
 */
export function foldLoops(roots, loops, steps, byId) {
  /** @type {Map<Step | null, Range[]>} */
  const byParent = new Map();
  for (const advisory of loops) {
    const members = membersOf(advisory, steps, byId);
    const range = members.length > 0 && rangeOf(advisory, members);
    if (range) byParent.get(range.parent)?.push(range) ?? byParent.set(range.parent, [range]);
  }
  for (const [parent, ranges] of byParent) {
    ranges.sort((a, b) => a.first - b.first);
    if (parent) parent.children = fold(parent.children, ranges);
    else roots = fold(roots, ranges);
  }
  return roots;
}
