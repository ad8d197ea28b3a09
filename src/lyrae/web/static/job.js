// Running a long job, with its progress, a way to cancel it, and its error.

import { call } from "./api.js";
import { element, paragraph } from "./dom.js";

const POLL_SECONDS = 0.25;

export class JobPanel {
  running = false;

  constructor(box, buttons) {
    this.box = box;
    this.buttons = buttons;
  }

  showProblem(detail) {
    this.box.replaceChildren(element("p", { className: "problem", role: "alert" }, detail));
    this.box.scrollIntoView({ block: "nearest" });
  }

  clear() {
    if (!this.running) this.box.replaceChildren();
  }

  /** Post `body` and follow the job. Returns its report, or null if it failed or was cancelled. */
  async run(path, body, reword = (detail) => detail) {
    const upload = body instanceof FormData;
    const bar = element("progress", { ariaLabel: "Progress" });
    const stage = paragraph("hint", upload ? "uploading" : "starting");
    let cancelled = false;
    const cancel = element("button", { type: "button", className: "small" }, "Cancel");
    cancel.onclick = () => (cancelled = cancel.disabled = true);
    this.box.replaceChildren(element("div", { className: "row" }, bar, cancel), stage);
    this.box.scrollIntoView({ block: "nearest" });
    this.#setRunning(true);

    const content = upload ? { body } : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
    let job = await call(path, { method: "POST", ...content });
    while (!cancelled && (job.state === "waiting" || job.state === "running")) {
      stage.textContent = `${job.stage}: ${job.seconds.toFixed(0)} s`;
      if (job.fraction === null) bar.removeAttribute("value");
      else bar.value = job.fraction;
      job = await call(`api/jobs/${job.id}?wait=${POLL_SECONDS}`);
    }
    if (cancelled && job.id) await call(`api/jobs/${job.id}`, { method: "DELETE" });
    this.#setRunning(false);

    if (cancelled) this.box.replaceChildren(paragraph("hint", "Cancelled."));
    else if (job.state === "done") this.clear();
    else this.showProblem(reword(job.detail));
    return !cancelled && job.state === "done" ? job : null;
  }

  // A disabled button would lose the keyboard's place.
  #setRunning(running) {
    this.running = running;
    for (const button of this.buttons) button.ariaDisabled = running;
  }
}

/** The filled fields among `entries`. Returns null, and says why, if the server would refuse their size. */
export function withinLimit(entries, panel, limits) {
  const data = new FormData();
  let bytes = 0;
  for (const [name, value] of entries) {
    if (value instanceof File ? value.name : value.trim()) data.append(name, value);
    bytes += value.size ?? 0;
  }
  if (bytes <= limits.upload_bytes) return data;
  const [size, limit] = [(bytes / 1e6).toFixed(1), limits.upload_bytes / 1e6];
  panel.showProblem(`the upload is ${size} MB, and the limit is ${limit} MB: split it, or use the command line`);
  return null;
}
