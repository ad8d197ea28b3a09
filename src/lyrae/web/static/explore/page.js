// The Explore page: keeps the plots, the controls and the address in step with one state.

import { ask, oneAtATime } from "../api.js";
import { byId, element, swatch } from "../dom.js";
import { JobPanel } from "../job.js";
import { MOST_PINS, readAddress, writeAddress } from "./address.js";
import { buildControls, parameterNames } from "./controls.js";
import { CurvePanels, PIN_STYLES, SOLVER_STYLE, STAR_STYLE } from "./curves.js";
import { StripDiagram } from "./strip.js";
import { describeCycle, showVerdict } from "./verdict.js";

const keyOf = (star) => JSON.stringify(Object.entries(star).sort());

export const startExplore = (model) => new Explore(model).start();

class Explore {
  pinned = { key: "", entries: [] };
  solved = null;

  constructor(model) {
    const { state, ignored } = readAddress([...parameterNames(model), "mode"], model);
    Object.assign(this, { model, state });
    byId("address-note").hidden = !ignored.length;
    byId("address-note").textContent = `These parts of the address were ignored: ${ignored.join(", ")}`;
    this.showControls = buildControls(model, state, () => this.changed());
    this.curves = new CurvePanels(model);
    this.strip = new StripDiagram(model, (teff, logl) => {
      Object.assign(state.star, { teff: String(teff), logl: String(logl) });
      this.changed();
    });
    this.solver = new JobPanel(byId("solver-job"), [byId("solve")]);
    byId("solve").onclick = () => this.solve();
    byId("pin").onclick = () => this.pin();
    // Going back to this page from another must not bring back an older star's address.
    addEventListener("hashchange", () => writeAddress(state));
  }

  async start() {
    await this.refresh();
    await Promise.all([this.curves.light, this.curves.velocity, this.strip.plot].map((plot) => plot.show()));
  }

  changed() {
    this.refresh();
    this.solver.clear();
    this.showControls(this.reply?.star);
    writeAddress(this.state);
  }

  // Everything is drawn from one copy of the state, which may move on while the server answers.
  refresh = oneAtATime(async () => {
    const { star, bands, pins, centred } = structuredClone(this.state);
    const reply = await ask("api/predict", { ...star, bands });
    await this.fetchPins(pins, bands);
    const solved = this.solved?.key === keyOf(star) ? this.solved.curve : null;
    const shown = [
      { curve: reply, label: "this star", style: STAR_STYLE },
      ...(solved ? [{ curve: solved, label: "solver", style: SOLVER_STYLE }] : []),
      ...this.pinned.entries,
    ].filter(({ curve }) => !curve.detail);

    this.reply = reply;
    this.curves.draw(shown, bands, centred);
    this.strip.mark(star, this.pinned.entries);
    this.strip.map(star);
    showVerdict(reply, shown.length > 0);
    this.showControls(reply.star);
    byId("solver-note").textContent = solved ? `The solver finds the ${describeCycle(solved)}.` : "";
    byId("pin").ariaDisabled = Boolean(reply.detail) || pins.length >= MOST_PINS;
    if (reply.detail) byId("download-curve").removeAttribute("href");
    else byId("download-curve").href = `api/predict.csv?${new URLSearchParams({ ...star, bands })}`;
  });

  async fetchPins(pins, bands) {
    const key = JSON.stringify([pins, bands]);
    if (key === this.pinned.key) return;
    const entries = await Promise.all(pins.map(async (star, index) => ({
      star, curve: await ask("api/predict", { ...star, bands }), label: "ABCD"[index], style: PIN_STYLES[index],
    })));
    this.pinned = { key, entries };
    byId("pins").replaceChildren(...entries.map((entry) => this.pinItem(entry)));
  }

  pinItem({ star, curve, label, style }) {
    const button = (text, act) => element("button", {
      type: "button", className: "small", ariaLabel: `${text} pin ${label}`,
      onclick: () => {
        act();
        this.changed();
      },
    }, text);
    const values = Object.entries(star).map((pair) => pair.join("\u00a0")).join(", ");
    const outcome = curve.detail ?? `P\u00a0${curve.period.toFixed(4)}\u00a0d`;
    return element("li", {},
      element("span", {}, swatch({ colour: "#4a5f8a", ...style }), element("b", {}, label), ` ${values}; ${outcome}`),
      button("Show", () => (this.state.star = { ...star })),
      button("Remove", () => {
        this.state.pins = this.state.pins.filter((pin) => keyOf(pin) !== keyOf(star));
        byId("pin").focus();
      }));
  }

  pin() {
    const { star, pins } = this.state;
    if (byId("pin").ariaDisabled === "true" || pins.some((pin) => keyOf(pin) === keyOf(star))) return;
    pins.push({ ...star });
    this.changed();
  }

  async solve() {
    if (this.solver.running) return;
    const key = keyOf(this.state.star);
    // With every band in hand, choosing another needs no new run.
    const job = await this.solver.run("api/simulate", { ...this.state.star, bands: this.model.bands.join() });
    if (!job) return;
    this.solved = { key, curve: job.result };
    if (key !== keyOf(this.state.star)) this.solver.showProblem("the star was changed while the solver ran: run it again");
    this.refresh();
  }
}
