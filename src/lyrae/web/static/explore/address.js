// The address holds the state, so that a link reproduces the page. Values stay text: the server judges them.

export const MOST_PINS = 4;
const USUAL_STAR = { mass: "0.65", logl: "1.7", teff: "6600", feh: "-1.5" };
const USUAL_BANDS = ["V", "I"];
// Browsers limit how often the address may change.
const SETTLE_MILLISECONDS = 200;

/** The state in the address, and the names in it that mean nothing here. */
export function readAddress(parameterNames, model) {
  const query = new URLSearchParams(location.search);
  const ignored = [];
  const starFrom = (entries) => {
    const star = { ...USUAL_STAR };
    if (entries.some(([name]) => name === "z")) delete star.feh;
    for (const [name, value] of entries) {
      if (parameterNames.includes(name)) star[name] = value;
      else if (!["bands", "pin", "centred"].includes(name)) ignored.push(name);
    }
    return star;
  };
  const asked = query.get("bands")?.split(",");
  const bands = model.bands.filter((band) => (asked ?? USUAL_BANDS).includes(band));
  ignored.push(...(asked ?? []).filter((band) => !bands.includes(band)).map((band) => `band ${band}`));
  const pins = query.getAll("pin").map((pin) => starFrom(pin.split(",").map((pair) => pair.split(":"))));
  const state = {
    star: starFrom([...query]),
    bands: bands.length ? bands : model.bands.slice(0, 1),
    pins: pins.slice(0, MOST_PINS),
    centred: query.has("centred"),
  };
  return { state, ignored };
}

let timer;

export function writeAddress({ star, bands, pins, centred }) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    const query = new URLSearchParams({ ...star, bands });
    for (const pin of pins) query.append("pin", Object.entries(pin).map((pair) => pair.join(":")));
    if (centred) query.set("centred", 1);
    const readable = String(query).replaceAll("%2C", ",").replaceAll("%3A", ":");
    history.replaceState(null, "", `?${readable}${location.hash}`);
  }, SETTLE_MILLISECONDS);
}
