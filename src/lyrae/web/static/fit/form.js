// The Fit page's form: the star's files, what is known of it, and how to read it.

import { acceptDrops, byId, element } from "../dom.js";

const MEASURED = { period: "Period (d)", feh: "[Fe/H]", ebv: "E(B−V)", parallax: "Parallax (mas)", teff: "Teff (K)" };
// A label, and then a type of input or the choices.
const OPTIONS = {
  mode: ["Mode", { "": "the data choose", F: "fundamental", "1O": "first overtone" }],
  min_period: ["Shortest period (d)", "number"],
  max_period: ["Longest period (d)", "number"],
  bands: ["Only these bands", "text"],
  id: ["Star's id", "text"],
  survey: ["Survey", "text"],
  flux: ["Unnamed values", { "": "not stated", false: "magnitudes", true: "fluxes" }],
  time_offset: ["JD of time 0", "number"],
  ra: ["RA (deg)", "number"],
  dec: ["Dec (deg)", "number"],
  time_column: ["Time column", "text"],
  mag_column: ["Magnitude column", "text"],
  flux_column: ["Flux column", "text"],
  error_column: ["Error column", "text"],
  band_column: ["Band column", "text"],
  id_column: ["Id column", "text"],
};
const FORMATS = {
  format: ["Tables", { csv: "CSV", ecsv: "ECSV", parquet: "Parquet", fits: "FITS" }],
  figure: ["Figure", { png: "PNG", pdf: "PDF", svg: "SVG" }],
};

const select = (properties, choices) =>
  element("select", properties, ...Object.entries(choices).map(([value, text]) => new Option(text, value)));

function input(name, kind, properties = {}) {
  if (typeof kind !== "string") return select({ name }, kind);
  return element("input", { name, type: kind, step: "any", spellcheck: false, autocapitalize: "off", ...properties });
}

export class FitForm {
  /** Each has a `file`, a `band` and, if it is a simulated example, its `truth`. */
  files = [];

  constructor(model) {
    this.bandChoices = { auto: "band in file", ...Object.fromEntries(model.bands.map((band) => [band, band])) };
    for (const [name, label] of Object.entries(MEASURED)) {
      byId("known").append(element("div", { className: "row measured" },
        element("label", { htmlFor: `known-${name}` }, label), input(name, "number", { id: `known-${name}` }),
        "±", input(`${name}_err`, "number", { ariaLabel: `Error of ${label}` })));
    }
    for (const [id, fields] of [["fit-options", OPTIONS], ["fit-formats", FORMATS]]) {
      byId(id).append(...Object.entries(fields).map(([name, [label, kind]]) =>
        element("label", { className: "row" }, label, input(name, kind))));
    }
    const take = (id, use) => byId(id).addEventListener("change", ({ target }) => {
      if (target.files.length) use([...target.files].map((file) => ({ file, band: "auto" })));
      // The list below is the record, and the same name may be chosen again from another folder.
      target.value = "";
    });
    take("fit-choose", (files) => this.newStar(files));
    take("fit-more", (files) => this.#list([...this.files, ...files]));
    byId("fit-add").onclick = () => byId("fit-more").click();
    acceptDrops(byId("fit-page"), byId("fit-choose"));
  }

  /** What was known of the last star must not be applied to the next. */
  newStar(files, known = null) {
    if (this.hadStar || known) {
      for (const field of document.querySelectorAll("#known input, #fit-options [name]")) {
        field.value = known?.[field.name] ?? "";
      }
    }
    this.hadStar = true;
    this.#list(files);
  }

  entries() {
    return [...this.files.flatMap(({ file, band }) => [["file", file], ["band", band]]), ...new FormData(byId("fit-form"))];
  }

  #list(files) {
    this.files = files;
    byId("fit-add").hidden = !files.length;
    byId("fit-files").replaceChildren(...files.map((entry) => {
      const band = select({ ariaLabel: `Band of ${entry.file.name}` }, this.bandChoices);
      band.value = entry.band;
      band.onchange = () => (entry.band = band.value);
      const remove = element("button", { type: "button", className: "small", ariaLabel: `Remove ${entry.file.name}` }, "×");
      remove.onclick = () => {
        this.#list(files.filter((other) => other !== entry));
        byId("fit-choose").focus();
      };
      return element("li", {}, element("span", {}, entry.file.name), band, remove);
    }));
  }
}
