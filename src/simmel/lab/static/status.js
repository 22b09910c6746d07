// Saying that the server is at work, once that has taken long enough to notice.

import { byId } from "./dom.js";
import { post } from "./requests.js";

let timer = null;

export function showBusy(busy) {
  document.body.dataset.busy = busy;
  if (busy) timer ??= setInterval(look, 500);
  else {
    clearInterval(timer);
    timer = null;
    byId("status").textContent = "";
  }
}

/** An answer has come, so the wait starts anew. */
export function showProgress() {
  showBusy(false);
  showBusy(true);
}

async function look() {
  const { compiling } = await post("status").catch(() => ({}));
  if (timer) byId("status").textContent = compiling ? "Compiling kernels. This takes up to a minute, once." : "Working…";
}
