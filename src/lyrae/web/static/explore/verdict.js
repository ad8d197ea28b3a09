// The words beside the curve: what kind of star this is, or why it has no curve.

import { MODE_NAMES, byId, capitalised, element, fixed, paragraph } from "../dom.js";

export const describeCycle = (curve) => `${MODE_NAMES[curve.mode]}, P\u00a0=\u00a0${curve.period.toFixed(4)}\u00a0d`;

/** `reply` is the server's curve or refusal. `othersDrawn` keeps a refusal from hiding pinned or solver curves. */
export function showVerdict(reply, othersDrawn) {
  const box = byId("no-curve");
  box.hidden = !reply.detail;
  if (reply.detail) {
    byId("headline").textContent = "No light curve";
    byId("accuracy").textContent = "";
    box.classList.toggle("over-curves", othersDrawn);
    box.replaceChildren(element("p", {}, element("strong", {}, reply.detail.replace(/^the /, "The "))),
      ...explain(reply).map((text) => paragraph("", text)));
    return;
  }
  byId("headline").textContent = capitalised(describeCycle(reply));
  const errors = Object.entries(reply.bands).map(([band, { error }]) => `${fixed(error, 3)} mag in ${band}`);
  byId("accuracy").textContent = `The emulator is expected to match the solver here to ${errors.join(", ")} (rms).`;
}

function explain({ status, star, pulsating_teff: edges }) {
  if (!edges) return [];
  const reasons = [
    `At this mass, luminosity and composition the coolest star with a curve has ${edges[0]} K, ` +
    `and the hottest ${edges[1]} K.`,
  ];
  if (status === "does not pulsate" && star.teff > edges[1]) {
    reasons.unshift("It is hotter than the blue edge of the strip: the zones where hydrogen and helium ionise lie too " +
      "near the surface, and hold too little mass, to drive a pulsation.");
  } else if (status === "does not pulsate" && star.teff < edges[0]) {
    reasons.unshift("It is cooler than the red edge of the strip: convection carries the heat through the ionisation " +
      "zones and damps the pulsation.");
  }
  return reasons;
}
