// The sliders, fields and band buttons. They edit the state, and call `changed`.

import { byId, element, significant } from "../dom.js";

const PARAMETERS = {
  mass: { label: "Mass", unit: "M☉", step: 0.005, main: true },
  logl: { label: "Luminosity", unit: "log L/L☉", step: 0.005, main: true },
  teff: { label: "Temperature", unit: "K", step: 10, main: true },
  feh: { label: "Metallicity", unit: "[Fe/H]", step: 0.05, main: true, replaces: "z" },
  z: { label: "Metals", unit: "Z", step: 0.0001, replaces: "feh", fieldOnly: true },
  y: { label: "Helium", unit: "Y", step: 0.001, optional: true },
  eddy_viscosity: { label: "Eddy viscosity", unit: "alfam", step: 0.01, optional: true },
  radiative_cooling: { label: "Cooling", unit: "gammar", step: 0.05, optional: true },
  mixing_length: { label: "Mixing length", unit: "alfa", step: 0.05, optional: true },
  turbulent_pressure: { label: "Turb. pressure", unit: "alfap", step: 0.01, optional: true },
  turbulent_flux: { label: "Turbulent flux", unit: "alfat", step: 0.001, optional: true },
  convective_flux: { label: "Convective flux", unit: "alfac", step: 0.01, optional: true },
};

/** The parameters that this emulator's models vary. */
export function parameterNames(model) {
  const varies = (name) => model.ranges[name][0] < model.ranges[name][1];
  return Object.keys(PARAMETERS).filter((name) => !PARAMETERS[name].optional || varies(name));
}

/** Build the controls. Returns a function that shows the state, given the star that the server made of it. */
export function buildControls(model, state, changed) {
  const shows = parameterNames(model).map((name) => numberControl(name, model.ranges[name], state, changed));
  byId("more").open = Object.keys(state.star).some((name) => PARAMETERS[name] && !PARAMETERS[name].main);
  buildBands(model, state, changed);
  byId("mode").onchange = ({ target }) => {
    if (target.value) state.star.mode = target.value;
    else delete state.star.mode;
    changed();
  };
  byId("centred").checked = state.centred;
  byId("centred").onchange = ({ target }) => {
    state.centred = target.checked;
    changed();
  };
  return (resolved) => {
    byId("mode").value = state.star.mode ?? "";
    for (const show of shows) show(resolved);
  };
}

function numberControl(name, [low, high], state, changed) {
  const { label, unit, step, main, replaces, optional, fieldOnly } = PARAMETERS[name];
  const inSteps = (round, value) => significant(round(Number((value / step).toFixed(6))) * step, 8);
  const limits = { min: inSteps(Math.ceil, low), max: inSteps(Math.floor, high), step };
  const field = element("input", { id: name, type: "number", ...limits });
  const slider = element("input", { id: `${name}-slider`, type: "range", ariaLabel: `${label} slider`, ...limits });
  slider.hidden = Boolean(fieldOnly);
  let typing = false;

  const set = (value) => {
    state.star[name] = value;
    delete state.star[replaces];
    changed();
  };
  slider.oninput = () => set(slider.value);
  field.oninput = () => {
    typing = true;
    if (field.value !== "") set(field.value);
  };
  // Leaving a field shows the value in use, so that an empty or garbled one cannot sit beside a curve.
  field.onchange = field.onblur = () => {
    if (!typing) return;
    typing = false;
    if (field.value === "" && optional) delete state.star[name];
    changed();
  };
  const caption = element("span", {}, label, " ", element("small", {}, unit));
  byId(main ? "main-controls" : "more-controls").append(
    element("div", { className: "control" }, element("label", { className: "row" }, caption, field), slider));

  return (resolved) => {
    const given = state.star[name];
    const value = given ?? (resolved?.[name] == null ? "" : significant(resolved[name], 4));
    field.classList.toggle("derived", given === undefined);
    if (!typing && field.value !== value) field.value = value;
    if (value !== "" && slider.value !== value) slider.value = value;
  };
}

function buildBands(model, state, changed) {
  const boxes = model.bands.map((band) => {
    const box = element("input", { type: "checkbox", value: band, checked: state.bands.includes(band) });
    const ofSurvey = band.includes("_");
    byId(ofSurvey ? "survey-bands" : "bands").append(element("label", {}, box, band));
    byId("more-bands").open ||= ofSurvey && box.checked;
    box.onchange = () => {
      // The last band stays.
      box.checked ||= !boxes.some((other) => other.checked);
      state.bands = boxes.filter((other) => other.checked).map((other) => other.value);
      changed();
    };
    return box;
  });
}
