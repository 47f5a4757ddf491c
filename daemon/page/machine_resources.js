/* The parts of the machine view that show the use of each resource, and the nodes. */

import { htmlElement as h } from "./charts.js";
import { badge, card, facts, meter, name, note, table } from "./components.js";
import { count, countOf, hostList, memory, namedAmounts, unlessDefault } from "./format.js";

/**
 * @typedef {import("./components.js").ViewContext} ViewContext
 * @typedef {[string, ...import("./components.js").Content[]]} Fact
 */

const ROWS_AMONG_OTHERS = 20;
const ROWS_MAX = 1000;
const MIB_PER_GIB = 1024;

/**
 * @param {string} label
 * @param {number} used
 * @param {number} capacity
 * @returns {Fact}
 */
function useOf(label, used, capacity) {
    const figures = [count(used), h("small", {}, ` of ${count(capacity)}`), meter(used / capacity)];
    return capacity > 0 ? [`${label} in use`, ...figures] : [label];
}

/**
 * @param {Api.NamedAmount[]} capacities
 * @param {Api.NamedAmount[]} held It may have a name several times.
 */
function namedUse(capacities, held) {
    const used = new Map();
    for (const { name, amount } of held) {
        used.set(name, (used.get(name) || 0) + Number(amount));
    }
    return capacities.map(({ name, amount }) => useOf(name, used.get(name) || 0, Number(amount)));
}

/**
 * On nodes this counts the jobs of every partition, since what they hold is not free for this one.
 * @param {Api.Partition} partition
 * @param {Api.NodeGroup[]} groups
 */
export function partitionUse({ name, has_nodes, capacity, in_use }, groups) {
    const held = has_nodes
        ? groups.filter(({ partitions }) => partitions.includes(name)).map((group) => group.in_use)
        : [in_use];
    const total = (/** @type {"cores" | "gpus" | "memory_mib"} */ resource) =>
        held.reduce((sum, part) => sum + Number(part[resource]), 0);
    const inGib = (/** @type {number} */ mib) => Math.ceil(mib / MIB_PER_GIB);
    return [
        useOf("Cores", total("cores"), Number(capacity.cores)),
        useOf("GiB", inGib(total("memory_mib")), inGib(Number(capacity.memory_mib))),
        useOf("GPUs", total("gpus"), Number(capacity.gpus)),
        ...namedUse(capacity.named, held.flatMap((part) => part.named)),
    ];
}

/**
 * The licences and the like that these partitions draw on.
 * @param {Api.ClusterResources[]} clusters
 * @param {Api.Partition[]} partitions
 */
export function clusterCards(clusters, partitions) {
    const shown = clusters.filter((cluster) =>
        cluster.resources.length > 0 && partitions.some((partition) => partition.cluster === cluster.name));
    return shown.map((cluster) => card(`cluster\n${cluster.name}`,
        [h("span", {}, "Resources of the cluster ", name(unlessDefault(cluster.name)))],
        facts("figures", namedUse(cluster.resources, cluster.in_use))));
}

/**
 * In the words of fsctl node list.
 * @param {Api.NodeGroup} group
 */
function stateOf({ state, use }) {
    if (state === "NODE_STATE_DRAINING" && use === "idle") {
        return "drained";
    }
    return state === "NODE_STATE_UP" ? use : state;
}

/**
 * Such as "12 of 64", over all nodes of the group.
 * @param {"cores" | "gpus"} resource
 * @returns {(group: Api.NodeGroup) => string}
 */
function usedCell(resource) {
    return (group) => {
        const capacity = BigInt(group.capacity[resource]) * BigInt(group.count);
        return capacity > 0 ? `${count(group.in_use[resource])} of ${count(capacity)}` : "";
    };
}

/** @param {Api.NodeGroup} group */
function capacityOf({ capacity: { cores, memory_mib, gpus, named } }) {
    const typed = named.filter(({ name }) => name.startsWith("gpu:"));
    const untyped = typed.reduce((rest, { amount }) => rest - Number(amount), Number(gpus));
    const parts = [countOf(cores, "core"), memory(memory_mib), untyped > 0 && countOf(untyped, "GPU")];
    return [...parts, namedAmounts(named)].filter(Boolean).join(", ");
}

/**
 * @param {ViewContext} context
 * @param {Api.NodeGroup[]} groups
 */
export function nodesCard({ address, status }, groups) {
    const canChoose = !address.text("partition") && status.partitions.length > 1;
    const shown = groups.slice(0, canChoose ? ROWS_AMONG_OTHERS : ROWS_MAX);
    const nodesIn = (/** @type {Api.NodeGroup[]} */ some) => some.reduce((sum, group) => sum + Number(group.count), 0);
    const omitted = nodesIn(groups) - nodesIn(shown);
    const remedy = canChoose ? "Choose a partition to see more." : "fsctl node list has them all.";
    /** @type {import("./components.js").Column<Api.NodeGroup>[]} */
    const columns = [
        { heading: "Names", classes: "wraps", cell: (group) => hostList(group.names) },
        { heading: "Nodes", classes: "number", cell: (group) => count(group.count) },
        { heading: "State", cell: (group) => badge(stateOf(group)) },
        { heading: "Partitions", classes: "secondary wraps", cell: (group) => group.partitions.join(", ") },
        { heading: "Each has", classes: "secondary wraps", cell: capacityOf },
        { heading: "Features", classes: "optional wraps", cell: (group) => group.features.join(", ") },
        { heading: "Cores in use", classes: "number secondary", cell: usedCell("cores") },
        { heading: "GPUs in use", classes: "number optional", cell: usedCell("gpus") },
        { heading: "Reason", classes: "optional muted wraps", cell: (group) => group.reason },
    ];
    return groups.length === 0 ? "" : card("all\nnodes", ["Nodes", note(countOf(nodesIn(groups), "node"))],
        table("Nodes", columns, shown, (group) => `${group.cluster}\n${group.names}`),
        omitted > 0 ? note(`Not listed: ${countOf(omitted, "node")}. ${remedy}`) : "");
}
