// The Fit page: one star's files in, and its parameters and distance out.

import { call } from "../api.js";
import { byId, element } from "../dom.js";
import { JobPanel, withinLimit } from "../job.js";
import { FitForm } from "./form.js";
import { FitPlots } from "./plots.js";
import { showSummary } from "./summary.js";

// An example comes with its reddening, as a star does from a dust map.
const EXAMPLE_EBV_ERROR = 0.02;

/** The library's advice names options of the command line. */
const inPageTerms = (detail) => detail
  .replace("give it, as in --band V or band='V'", "choose it beside the file's name, and fit again")
  .replace(/ \(--[a-z-]+\)/g, "");

export async function startFit(model) {
  const form = new FitForm(model);
  const plots = new FitPlots();
  const buttons = [byId("fit-run")];
  const panel = new JobPanel(byId("fit-job"), buttons);

  async function fit() {
    if (panel.running) return;
    // An earlier result must not be taken for this star's.
    byId("fit-result").hidden = true;
    const { files } = form;
    if (!files.length) return panel.showProblem("choose a file or a simulated star first");
    byId("fit-empty").hidden = true;
    const data = withinLimit(form.entries(), panel, model.limits);
    const job = data && (await panel.run("api/fit", data, inPageTerms));
    if (!job) return;
    byId("fit-result").hidden = false;
    showSummary(job, files.length === 1 ? files[0].truth : undefined);
    await plots.draw(job.result);
  }

  async function fitExample({ name, truth }) {
    if (panel.running) return;
    byId("fit-result").hidden = true;
    const response = await fetch(`api/examples/${name}.csv`).catch(() => null);
    if (!response?.ok) return panel.showProblem((await call(`api/examples/${name}.csv`)).detail);
    const file = new File([await response.blob()], `${name}.csv`);
    form.newStar([{ file, band: "auto", truth }], { ebv: truth.ebv, ebv_err: EXAMPLE_EBV_ERROR });
    await fit();
  }

  byId("fit-form").addEventListener("submit", (event) => {
    event.preventDefault();
    fit();
  });
  const examples = await call("api/examples");
  if (examples.detail) return panel.showProblem(examples.detail);
  for (const example of examples) {
    buttons.push(element("button", { type: "button", onclick: () => fitExample(example) }, example.title));
  }
  byId("examples").append(...buttons.slice(1));
}
