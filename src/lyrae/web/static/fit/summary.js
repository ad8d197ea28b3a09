// A fit in words and numbers: its verdict, the distance and the parameters.

import { MODE_NAMES, byId, count, downloadLink, element, fixed, paragraph, table } from "../dom.js";

const PARAMETERS = {
  period: "period (d)",
  mass: "mass (M☉)",
  logl: "log L / L☉",
  teff: "Teff (K)",
  feh: "[Fe/H]",
  eddy_viscosity: "eddy viscosity",
  radiative_cooling: "radiative cooling",
  ebv: "E(B−V) (mag)",
  distance_modulus: "distance modulus (mag)",
};

/** The decimals that show two figures of an error. */
const decimalsOf = (error) => Math.min(Math.max(1 - Math.floor(Math.log10(error)), 0), 10);

/** `truth` holds a simulated star's real parameters. */
export function showSummary({ result: { row, distance_kpc: distance, warnings }, files }, truth) {
  const byPrior = row.set_by_prior.split(" ");
  const doubted = row.status !== "ok";
  byId("fit-headline").textContent = `${row.id}: ${MODE_NAMES[row.mode]}`;
  byId("fit-headline").focus();
  const notes = element("p", { className: doubted ? "problem" : "notice" },
    element("strong", {}, doubted ? `This fit is in doubt (${row.status}): ` : ""), row.notes);
  byId("fit-notes").replaceChildren(...(doubted || row.notes ? [notes] : []),
    ...warnings.map((text) => paragraph("notice", text)));
  byId("fit-distance").replaceChildren(...describeDistance(distance, byPrior.includes("distance_modulus"), doubted));
  byId("fit-downloads").replaceChildren(...Object.entries(files).map(([name, address]) => downloadLink(address, `↓ ${name}`)));

  const rows = Object.entries(PARAMETERS).filter(([name]) => row[name] !== null).map(([name, label]) => {
    const error = row[`${name}_err`];
    const decimals = error ? decimalsOf(error) : null;
    return [
      label + (byPrior.includes(name) ? "\u00a0*" : ""),
      error ? fixed(row[name], decimals) : String(row[name]),
      error ? `± ${fixed(error, decimals)}` : "",
      ...(truth ? [fixed(truth[name], decimals ?? 7)] : []),
    ];
  });
  byId("fit-parameters").replaceChildren(table(["quantity", "value", "error", ...(truth ? ["true"] : [])], rows, [0, 2]));
  byId("fit-remarks").textContent = [
    row.set_by_prior && "* Set by the prior or by your input: the light curve adds little.",
    row.distance_modulus_sys && `Of the modulus' error, ${fixed(row.distance_modulus_sys, 3)} mag is systematic.`,
    `${count(row.points)} points; outliers left out: ${count(row.outliers)}.`,
  ].filter(Boolean).join(" ");
}

function describeDistance(distance, byPrior, doubted) {
  if (!distance) return ["These data give no distance."];
  const { low, value, high } = distance;
  const decimals = decimalsOf(value - low);
  const caveat = doubted ? ", in doubt" : byPrior ? ", set by the prior on reddening" : "";
  return ["Distance ", element("strong", {}, `${fixed(value, decimals)} kpc`),
    ` (+${fixed(high - value, decimals)}, −${fixed(value - low, decimals)})${caveat}`];
}
