// The Batch page: a table of stars in, and files out.

import {
  MODE_COLOURS, MODE_NAMES, acceptDrops, byId, count, downloadLink, element, fillLegend, paragraph, significant, table,
} from "./dom.js";
import { JobPanel, withinLimit } from "./job.js";
import { Plot, extent } from "./plot.js";

export function startBatch(model) {
  const form = byId("batch-form");
  const panel = new JobPanel(byId("batch-job"), form.querySelectorAll("button"));
  const drawDiagram = periodAmplitudeDiagram();
  acceptDrops(byId("batch-page"), form.elements.file);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (panel.running) return;
    // An earlier result must not be taken for this file's.
    byId("batch-result").hidden = byId("batch-empty").hidden = true;
    const data = withinLimit(new FormData(form), panel, model.limits);
    const job = data && (await panel.run("api/batch", data));
    if (!job) return;
    byId("batch-result").hidden = false;
    showResult(job, data.get("file").name);
    await drawDiagram(job.result);
  });
}

function showResult({ result, files }, fileName) {
  const good = result.statuses.ok ?? 0;
  byId("batch-headline").textContent = `${fileName}: ${count(good)} of ${count(result.rows)} stars have a light curve`;
  byId("batch-headline").focus();
  byId("batch-files").replaceChildren(
    ...Object.entries(files).reverse().map(([name, address]) => downloadLink(address, `Download ${name}`)));
  byId("batch-notes").replaceChildren(...result.warnings.map((text) => paragraph("notice", text)));
  byId("batch-counts").replaceChildren(
    table(["status", "rows"], Object.entries(result.statuses).map(([status, rows]) => [status, count(rows)])));
  listRows("batch-refused", "Rows with no curve", result.columns, result.first_refused, result.rows - good);
  listRows("batch-ok", "Rows with a curve", result.columns, result.first_ok, good);
}

function listRows(id, title, columns, rows, total) {
  const filled = columns.map((_, index) => index).filter((index) => rows.some((row) => (row[index] ?? "") !== ""));
  const cell = (value) => (typeof value === "number" && !Number.isInteger(value) ? significant(value, 5) : value ?? "");
  const texts = filled.flatMap((index, place) => (rows.some((row) => typeof row[index] === "string") ? [place] : []));
  const part = rows.length < total ? `the first ${rows.length} of ${count(total)}; the files hold them all` : "";
  byId(id).hidden = !rows.length;
  byId(id).replaceChildren(
    element("h2", {}, title, " ", element("small", {}, part)),
    element("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: title },
      table(filled.map((index) => columns[index]), rows.map((row) => filled.map((index) => cell(row[index]))), texts)));
}

function periodAmplitudeDiagram() {
  const plot = new Plot("bailey-plot", "period (d)", "", { zoom: true });
  const setPoints = plot.layer("scatter", ["x", "y", "fill_color", "size"], { line_color: null, fill_alpha: 0.8 });
  fillLegend("bailey-legend",
    Object.keys(MODE_NAMES).map((mode) => ({ label: MODE_NAMES[mode], colour: MODE_COLOURS[mode], width: 10 })));
  return ({ diagram: { period, amplitude, mode, band }, statuses }) => {
    const size = period.length < 300 ? 8 : 3;
    setPoints(period.map((x, index) => ({ x, y: amplitude[index], fill_color: MODE_COLOURS[mode[index]], size })));
    byId("bailey-note").textContent = period.length < statuses.ok ? `a sample of ${count(period.length)}` : "";
    plot.setLabel("y", `${band} amplitude (mag)`);
    plot.setRange("x", extent([period], 0.1));
    plot.setRange("y", [0, extent([amplitude], 0.1)[1]]);
    return plot.show();
  };
}
