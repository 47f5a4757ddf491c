/* The page keeps all its state in the URL, as #VIEW?NAME=VALUE&..., so that any view can be bookmarked. */

/** @typedef {Record<string, string | number | string[]>} Choices Parameters. Empty ones are left out. */

/**
 * @param {string} view
 * @param {Choices} choices
 * @param {URLSearchParams} [others] Parameters to keep, unless `choices` replaces them.
 */
export function addressOf(view, choices = {}, others = undefined) {
    const query = new URLSearchParams(others);
    for (const [name, choice] of Object.entries(choices)) {
        query.delete(name);
        [choice].flat().filter(Boolean).forEach((value) => query.append(name, String(value)));
    }
    query.sort();
    return String(query) ? `#${view}?${query}` : `#${view}`;
}

export class Address {
    /** @param {string} hash */
    constructor(hash) {
        const [view, ...rest] = hash.slice(1).split("?");
        this.view = view || "machine";
        this.query = new URLSearchParams(rest.join("?"));
    }

    /** @param {string} name */
    text(name) {
        return this.query.get(name) || "";
    }

    /**
     * The parameter as a whole number, limited to `most`. It is 0 if the parameter is absent or invalid.
     * @param {string} name
     * @param {number} most
     */
    count(name, most) {
        return Math.max(0, Math.min(most, Math.floor(Number(this.text(name))) || 0));
    }

    /** @param {Choices} choices */
    with(choices) {
        return addressOf(this.view, choices, this.query);
    }
}

/**
 * @param {Api.GetStatusResponse} status
 * @param {string} name
 */
function partitionNamed(status, name) {
    return status.partitions.find((partition) => partition.name === name);
}

/**
 * @param {Api.GetStatusResponse} status
 * @param {{id: string, partition: string}} job
 */
export function jobAddress(status, { id, partition }) {
    const found = partitionNamed(status, partition);
    return addressOf("job", { id, cluster: found && found.cluster !== "default" ? found.cluster : "" });
}

/**
 * The address of the shares view for a job's project, in the domain that the job is charged in.
 * @param {Api.GetStatusResponse} status
 * @param {{project: string, partition: string}} job
 */
export function projectAddress(status, { project, partition }) {
    const found = partitionNamed(status, partition);
    return addressOf("shares", { project, domain: found && found.domain !== "default" ? found.domain : "" });
}
