// The light curves, radial velocities and Fourier parameters of the star, the pinned stars and the solver.

import { byId, fillLegend, fixed, table } from "../dom.js";
import { Plot, brighterUp, extent, twoCycles } from "../plot.js";

export const STAR_STYLE = { dash: [], width: 2.5 };
export const SOLVER_STYLE = { dash: [], width: 1.2, colour: "#000000" };
export const PIN_STYLES = [[7, 4], [2, 3], [10, 3, 2, 3], [15, 6]].map((dash) => ({ dash, width: 1.5 }));
const NEUTRAL = "#4a5f8a";
const FOURIER = { mean: "mean", amplitude: "ampl.", R21: "R₂₁", phi21: "φ₂₁", R31: "R₃₁", phi31: "φ₃₁" };
// Parameters are measured on all the phases, but a screen cannot show them all.
const thinned = (values) => values.filter((_, index) => index % 4 === 0);

export class CurvePanels {
  constructor(model) {
    this.colours = model.colours;
    const fields = ["xs", "ys", "line_color", "line_dash", "line_width"];
    this.light = new Plot("light-plot", "phase from maximum light in V", "absolute magnitude (mag)");
    this.velocity = new Plot("velocity-plot", "phase from maximum light in V", "velocity (km/s)");
    this.setLight = this.light.layer("multi_line", fields);
    this.setVelocity = this.velocity.layer("multi_line", fields);
    for (const plot of [this.light, this.velocity]) plot.setRange("x", [0, 2]);
    this.velocity.setRange("y", [-30, 30]);
  }

  /** Each of `shown` has a `curve` from the server, a `label` and a `style`. */
  draw(shown, bands, centred) {
    const line = ({ curve, style }, values, colour) => ({
      ...twoCycles(thinned(curve.phase), thinned(values)),
      line_color: style.colour ?? colour, line_dash: style.dash, line_width: style.width,
    });
    const light = shown.flatMap((entry) => bands.map((band) => {
      const { mag, fourier } = entry.curve.bands[band];
      return line(entry, centred ? mag.map((value) => value - fourier.mean) : mag, this.colours[band]);
    }));
    const velocity = shown.filter(({ curve }) => curve.radial_velocity)
      .map((entry) => line(entry, entry.curve.radial_velocity, NEUTRAL));
    this.setLight(light);
    this.setVelocity(velocity);
    // Whole steps keep the axes still under small moves.
    if (light.length) this.light.setRange("y", brighterUp(light.map(({ ys }) => ys), 0.2));
    if (velocity.length) this.velocity.setRange("y", extent(velocity.map(({ ys }) => ys), 10));
    this.light.setLabel("y", centred ? "magnitude less its mean (mag)" : "absolute magnitude (mag)");

    fillLegend("curve-legend", [
      ...bands.map((band) => ({ label: band, colour: this.colours[band] })),
      ...shown.filter(({ style }) => style !== STAR_STYLE).map(({ label, style }) => ({ label, colour: NEUTRAL, ...style })),
    ]);
    const rows = bands.flatMap((band) => shown.map(({ curve, label, style }) => [
      style === STAR_STYLE ? band : `${band}, ${label}`,
      ...Object.keys(FOURIER).map((name) => fixed(curve.bands[band].fourier[name], 3)),
    ]));
    byId("fourier").replaceChildren(table(["band", ...Object.values(FOURIER)], rows));
  }
}
