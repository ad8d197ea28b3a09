// The HR diagram: the instability strip for the star's mass and composition, and the star on it.

import { ask, oneAtATime } from "../api.js";
import { fillLegend } from "../dom.js";
import { Plot } from "../plot.js";

const COLOURS = { O: "#a9d0ee", E: "#d3bfe3", F: "#f8c9a0", U: "#e6e2a8", "?": "#e4e6ea" };
// A coarse map keeps up with a slider, and a fine one follows once the slider rests.
const [COARSE_CELLS, FINE_CELLS, REST_MILLISECONDS] = [50, 240, 400];
const KEY_MOVES = { ArrowLeft: [20, 0], ArrowRight: [-20, 0], ArrowUp: [0, 0.01], ArrowDown: [0, -0.01] };

export class StripDiagram {
  #envelope = "";
  #cells = FINE_CELLS;
  #timer;

  /** `moved` is called with the teff and logl that the user points at. */
  constructor(model, moved) {
    this.ranges = model.ranges;
    this.plot = new Plot("strip-plot", "effective temperature (K)", "log L / L☉");
    this.plot.setRange("x", [...model.ranges.teff].reverse());
    this.plot.setRange("y", model.ranges.logl);
    this.setMap = this.plot.layer("image_rgba", ["image", "x", "y", "dw", "dh"]);
    this.setPins = this.plot.layer("text", ["x", "y", "text"], {
      text_align: "center", text_baseline: "middle", text_font_size: "13px", text_font_style: "bold",
    });
    this.setStar = this.plot.layer("scatter", ["x", "y"], {
      marker: "star", size: 20, fill_color: "#ffc857", line_color: "#16233f", line_width: 1.3,
    });
    this.plot.figure.grid.grid_line_color = null;
    this.#listen(moved);
  }

  /** Mark the star and the pinned ones. */
  mark(star, pins) {
    const place = ({ teff, logl }) => ({ x: Number(teff), y: Number(logl) });
    this.place = place(star);
    this.setStar([this.place]);
    this.setPins(pins.map(({ star, label }) => ({ ...place(star), text: label })));
  }

  /** Map the strip again, if anything has changed that it depends on. */
  map({ teff, logl, mode, ...rest }) {
    const envelope = String(new URLSearchParams(rest));
    if (envelope === this.#envelope) return;
    const fetchWith = (cells) => {
      this.#cells = cells;
      return this.#fetch();
    };
    const first = !this.#envelope;
    this.#envelope = envelope;
    clearTimeout(this.#timer);
    if (!first) this.#timer = setTimeout(fetchWith, REST_MILLISECONDS, FINE_CELLS);
    fetchWith(first ? FINE_CELLS : COARSE_CELLS);
  }

  #fetch = oneAtATime(async () => {
    const { rows, teff, logl, key } = await ask("api/strip", `${this.#envelope}&cells=${this.#cells}`);
    if (!rows) return this.setMap([]);
    const cells = rows.join("");
    const packed = Object.fromEntries(Object.entries(COLOURS).map(([code, colour]) => [code, pixel(colour)]));
    const pixels = Uint32Array.from(cells, (code) => packed[code] ?? 0);
    const image = Bokeh.require("core/util/ndarray").ndarray(pixels, { dtype: "uint32", shape: [rows.length, rows.length] });
    this.setMap([{ image, x: teff[0], y: logl[0], dw: teff[1] - teff[0], dh: logl[1] - logl[0] }]);
    fillLegend("strip-legend", Object.keys(COLOURS).filter((code) => cells.includes(code))
      .map((code) => ({ label: key[code], colour: COLOURS[code], width: 10 })));
  });

  #listen(moved) {
    const within = (name, value) => Math.min(Math.max(value, this.ranges[name][0]), this.ranges[name][1]);
    const move = (teff, logl) =>
      moved(within("teff", Math.round(teff / 10) * 10), within("logl", Math.round(logl * 200) / 200));
    const point = (event) => {
      const { frame, el } = this.plot.view;
      const corner = el.getBoundingClientRect();
      const [x, y] = [event.clientX - corner.left, event.clientY - corner.top];
      if (frame.bbox.contains(x, y)) move(frame.x_scale.invert(x), frame.y_scale.invert(y));
    };
    const { box } = this.plot;
    box.addEventListener("click", point, true);
    // A mouse drags the star. A finger scrolls the page.
    box.addEventListener("pointermove", (event) => event.buttons && event.pointerType === "mouse" && point(event), true);
    box.addEventListener("keydown", (event) => {
      const step = KEY_MOVES[event.key];
      if (!step || event.altKey || event.metaKey) return;
      event.preventDefault();
      move(this.place.x + step[0], this.place.y + step[1]);
    });
  }
}

/** An opaque "#rrggbb" as the four bytes of an image. */
function pixel(colour) {
  const bytes = [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
  return new Uint32Array(Uint8Array.of(...bytes, 255).buffer)[0];
}
