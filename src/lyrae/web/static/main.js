// Starts the page, and shows the part that the address names.

import { call } from "./api.js";
import { startBatch } from "./batch.js";
import { byId, count } from "./dom.js";
import { startExplore } from "./explore/page.js";
import { startFit } from "./fit/page.js";

// Each is started when it is first seen, since a hidden plot has no size.
const unstarted = { explore: startExplore, batch: startBatch, fit: startFit };

function showPage(model) {
  const links = [...document.querySelectorAll("nav a")];
  const chosen = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === chosen ? "page" : null;
    byId(`${link.hash.slice(1)}-page`).hidden = link !== chosen;
  }
  document.title = `${chosen.textContent} · lyrae`;
  const name = chosen.hash.slice(1);
  unstarted[name]?.(model);
  delete unstarted[name];
}

const model = await call("api/model");
if (model.detail) {
  Object.assign(byId("fatal"), { hidden: false, textContent: model.detail });
} else {
  byId("provenance").textContent = `lyrae ${model.version} · emulator ${model.emulator} ·`;
  for (const span of document.querySelectorAll("[data-limit]")) {
    const limit = model.limits[span.dataset.limit];
    span.textContent = span.dataset.limit.endsWith("bytes") ? `${limit / 1e6} MB` : count(limit);
  }
  addEventListener("hashchange", () => showPage(model));
  showPage(model);
}
