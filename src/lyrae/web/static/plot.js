// What every plot shares, on top of BokehJS.

const FONT = getComputedStyle(document.documentElement).fontFamily;

export class Plot {
  /** `options` go to Bokeh's figure. With `zoom`, the plot gets tools to look closer. */
  constructor(id, xLabel, yLabel, { zoom = false, ...options } = {}) {
    this.box = document.getElementById(id);
    this.figure = Bokeh.Plotting.figure({
      sizing_mode: "stretch_both",
      x_range: new Bokeh.Range1d(),
      y_range: new Bokeh.Range1d(),
      x_axis_label: xLabel,
      y_axis_label: yLabel,
      tools: zoom ? "box_zoom,reset" : "",
      toolbar_location: zoom ? "right" : null,
      // With room to spare, new tick labels do not shift the frame.
      min_border_left: 70,
      min_border_right: 12,
      outline_line_color: "#9aa3b5",
      ...options,
    });
    this.figure.toolbar.logo = null;
    // A finger should scroll the page until the zoom tool is chosen.
    if (matchMedia("(pointer: coarse)").matches) this.figure.toolbar.active_drag = null;
    for (const axis of [...this.figure.xaxes, ...this.figure.yaxes]) {
      axis.setv({
        axis_label_text_font: FONT, axis_label_text_font_style: "normal", axis_label_text_color: "#1c2333",
        major_label_text_font: FONT, axis_line_color: null, major_tick_in: 0, major_tick_out: 4,
        major_tick_line_color: "#9aa3b5", minor_tick_line_color: null,
      });
    }
    this.figure.grid.grid_line_color = "#edf0f5";
  }

  /** Add a glyph whose `fields` come from columns of the same names. Returns a function that sets its rows. */
  layer(glyph, fields, { name = glyph, ...style } = {}) {
    const source = new Bokeh.ColumnDataSource({ data: Object.fromEntries(fields.map((field) => [field, []])) });
    const columns = Object.fromEntries(fields.map((field) => [field, { field }]));
    this.figure[glyph]({ source, ...columns, ...style }).name = `${this.box.id} ${name}`;
    return (rows) => {
      if (!rows.length && !source.get_length()) return;
      source.data = Object.fromEntries(fields.map((field) => [field, rows.map((row) => row[field])]));
    };
  }

  /** Set an axis from its left or bottom end to its right or top end. */
  setRange(axis, [start, end]) {
    this.figure[`${axis}_range`].setv({ start, end, reset_start: start, reset_end: end });
  }

  setLabel(axis, text) {
    this.figure[`${axis}axes`][0].axis_label = text;
  }

  async show() {
    this.view ??= await Bokeh.Plotting.show(this.figure, this.box);
  }
}

/** The least and greatest of some arrays, widened by a margin and then to whole steps. */
export function extent(arrays, step = 0) {
  let [low, high] = [Infinity, -Infinity];
  for (const values of arrays) {
    for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (low > high) return [0, 1];
  const margin = 0.05 * (high - low) || 0.05;
  [low, high] = [low - margin, high + margin];
  return step ? [Math.floor(low / step) * step, Math.ceil(high / step) * step] : [low, high];
}

/** A magnitude axis, on which brighter is higher. */
export const brighterUp = (arrays, step) => extent(arrays, step).reverse();

/** One cycle, repeated. */
export function twoCycles(phase, values) {
  return { xs: [...phase, ...phase.map((value) => value + 1)], ys: [...values, ...values] };
}
