// The side panel: which of its parts are up to date, and the Python for them.

import { answerView, causesView } from "./answer.js";
import { byId, html } from "./dom.js";

const mark = (id, isStale) => byId(id).classList.toggle("stale", isStale);

export class Panel {
  #shown = null;
  #code = {};

  clear() {
    for (const id of ["answer", "sentence", "scores"]) byId(id).replaceChildren();
    byId("causes").hidden = true;
    this.#list({});
  }

  outdate() {
    this.#shown = null;
    for (const id of ["answer", "sentence", "scores", "python"]) mark(id, true);
    byId("copy").disabled = true;
  }

  answer(reply, state, isLatest, isExplained) {
    this.#shown = isLatest ? { reply, state } : null;
    byId("answer").replaceChildren(...answerView(reply, state));
    byId("causes").hidden = !reply.explains;
    for (const id of ["answer", "python"]) mark(id, !isLatest);
    for (const id of ["sentence", "scores"]) mark(id, !isExplained);
    this.#list({ ...(isExplained && reply.explains && this.#code), answer: reply.python });
    byId("copy").disabled = !isLatest;
  }

  /** On a map, the answer is the one after this many steps. */
  seek(step) {
    const { reply, state } = this.#shown ?? {};
    if (reply?.timelines) byId("answer").replaceChildren(...answerView(reply, state, step));
  }

  causes({ reply, error }, colorOf) {
    byId("scores").replaceChildren(...(reply ? causesView(reply, colorOf) : [html("p", { class: "footer" }, error.message)]));
    mark("scores", false);
    this.title = reply?.title;
    if (error || !byId("sentence").textContent) byId("sentence").textContent = this.title ?? "";
    this.#list({ ...this.#code, causes: reply?.python });
  }

  /** Not every outcome can be put in words. */
  words({ reply }) {
    byId("sentence").textContent = reply?.sentence ?? this.title;
    mark("sentence", false);
    this.#list({ ...this.#code, words: reply?.python });
  }

  #list(code) {
    this.#code = code;
    byId("python").textContent = [code.answer, code.causes, code.words].join("");
  }
}
