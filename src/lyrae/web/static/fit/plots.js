// A fit in pictures: the folded points with the model, the residuals and the periodogram.

import { byId, count, fillLegend } from "../dom.js";
import { Plot, brighterUp, extent, twoCycles } from "../plot.js";

const OUTLIER = "#9aa3b5";
const DASH = [4, 3];
const MARKERS = ["circle", "square", "triangle", "diamond"];
const POINT_FIELDS = ["x", "y", "fill_color", "marker", "size"];

export class FitPlots {
  constructor() {
    this.folded = new Plot("folded-plot", "phase from maximum light", "apparent magnitude (mag)", { zoom: true });
    this.residuals = new Plot("residual-plot", "phase from maximum light", "residual (mag)", { zoom: true });
    this.periodogram = new Plot("periodogram-plot", "period (d)", "power", { zoom: true });
    const dots = { line_color: null, fill_alpha: 0.6 };
    const ink = { line_color: "#1c2333", line_width: 1.5 };
    this.setPoints = this.folded.layer("scatter", POINT_FIELDS, dots);
    this.setModels = this.folded.layer("multi_line", ["xs", "ys"], ink);
    this.setCorrected = this.folded.layer("multi_line", ["xs", "ys"], {
      ...ink, line_width: 1, line_dash: { value: DASH }, name: "corrected",
    });
    this.setResiduals = this.residuals.layer("scatter", POINT_FIELDS, dots);
    this.residuals.layer("line", ["x", "y"], ink)([{ x: 0, y: 0 }, { x: 2, y: 0 }]);
    this.setPeriod = this.periodogram.layer("line", ["x", "y"], { line_color: "#ffc857", line_width: 5 });
    this.setPower = this.periodogram.layer("multi_line", ["xs", "ys"], { line_color: "#1f5fbf" });
  }

  draw({ folded, search, row }) {
    const bands = [...new Set(folded.map(({ band }) => band))];
    const choice = byId("folded-band");
    choice.replaceChildren(new Option("all bands", ""), ...bands.map((band) => new Option(band)));
    choice.hidden = bands.length < 2;
    choice.onchange = () => this.#drawFolded(folded.filter(({ band }) => !choice.value || band === choice.value));
    choice.onchange();

    this.setPower([{ xs: search.periods, ys: search.power }]);
    const powers = [0, extent([search.power])[1]];
    this.setPeriod(powers.map((y) => ({ x: row.period, y })));
    this.periodogram.setRange("x", extent([search.periods, [row.period]]));
    this.periodogram.setRange("y", powers);
    const found = search.period === null ? "finds no period" : `finds ${search.period.toFixed(7)} d`;
    byId("search-note").textContent = `The search ${found}${search.message && `: ${search.message}`}. ` +
      "It heeds the curve's shape too, so it need not choose the highest peak.";
    return Promise.all([this.folded, this.residuals, this.periodogram].map((plot) => plot.show()));
  }

  #drawFolded(channels) {
    const points = (column) => channels.flatMap((channel) => {
      const sameBand = channels.filter(({ band }) => band === channel.band);
      const marker = MARKERS[sameBand.indexOf(channel) % MARKERS.length];
      const size = channel.phase.length > 200 ? 3.5 : 5.5;
      return channel.phase.flatMap((phase, index) => [phase, phase + 1].map((x) => ({
        x, y: channel[column][index], fill_color: channel.used[index] ? channel.colour : OUTLIER, marker, size,
      })));
    });
    // One wild point must not flatten the rest.
    const used = (column) => channels.map((channel) => channel[column].filter((_, index) => channel.used[index]));
    this.setPoints(points("mag"));
    this.setResiduals(points("residual"));
    this.setModels(channels.map((channel) => twoCycles(channel.model_phase, channel.model_mag)));
    this.setCorrected(channels.map((channel) => twoCycles(channel.model_phase, channel.corrected_mag)));
    for (const plot of [this.folded, this.residuals]) plot.setRange("x", [0, 2]);
    this.folded.setRange("y", brighterUp([...used("mag"), ...channels.map((channel) => channel.model_mag)]));
    this.residuals.setRange("y", brighterUp(used("residual")));
    this.folded.setLabel("y", `${channels.every((channel) => channel.calibrated) ? "apparent " : ""}magnitude (mag)`);

    const describe = ({ band, survey, calibrated, phase, points: all }) =>
      [band, survey, !calibrated && "(relative)", phase.length < all && `(${count(phase.length)} of ${count(all)} drawn)`]
        .filter(Boolean).join(" ");
    fillLegend("folded-legend", [
      ...channels.map((channel) => ({ label: describe(channel), colour: channel.colour, width: 10 })),
      ...(channels.some((channel) => channel.used.includes(false)) ? [{ label: "outliers", colour: OUTLIER, width: 10 }] : []),
      { label: "best model", colour: "#1c2333", width: 1.5 },
      { label: "with its fitted error", colour: "#1c2333", width: 1, dash: DASH },
    ]);
  }
}
