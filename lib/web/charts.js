/* Charts in SVG, styled by charts.css.
 *
 *     const chart = lineChart(container, { title, timeZone, series });
 *     chart.update({ title, timeZone, series: newer });
 *
 * A chart takes over its container and follows its width. An update keeps the focus and the
 * readout. Times are seconds since 1970. Every string is shown as text. The options are described
 * beside each chart: LineOptions, BarOptions and BlockOptions. */

export { barChart } from "./chart_bars.js";
export { blockChart } from "./chart_blocks.js";
export { htmlElement } from "./chart_elements.js";
export { lineChart } from "./chart_lines.js";
export { formatCompact, formatNumber } from "./chart_numbers.js";
export { formatDuration, formatTime } from "./chart_times.js";
