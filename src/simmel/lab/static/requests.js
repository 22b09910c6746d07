// Talking to the server: one question at a time, and always the latest.

const PATIENCE = 200; // ms. A request older than this is not waited for, and the next one stops it on the server.
const CHEAP = 60; // ms. Causes that take less are kept up during a drag.
const SETTLED = 40; // ms without a change, after which the sentence is asked for
const MOST_BYTES = 10e6;
const page = crypto.randomUUID();

export async function post(route, request = {}) {
  const [body, headers] = [JSON.stringify(request), { "Content-Type": "application/json" }];
  checkSize(body.length);
  const response = await fetch(`api/${route}`, { method: "POST", body, headers }).catch(() => {
    throw new Error("The lab is not running. Start `simmel lab` again; your changes are still here.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

export async function uploadOf(file) {
  checkSize(file.size);
  const bytes = await file.arrayBuffer();
  try {
    return { name: file.name, text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. The page opens TOML, JSON and BIF files.`);
  }
}

function checkSize(size) {
  if (size > MOST_BYTES) throw new Error("The page opens files of up to 10 MB. Start with `simmel lab FILE`.");
}

/** Asks for the answer, then its causes, then their words. Questions that are overtaken while waiting are never sent. */
export class Asker {
  #waiting = null;
  #flight = null;
  #timer = 0;
  #explained = null;
  #causes = { took: Infinity, at: 0 };

  /** `on` has busy(whether), answer(reply, isLatest, isExplained), error(error), causes(result) and words(result). */
  constructor(on) {
    this.on = on;
  }

  ask(question) {
    this.#waiting = question;
    this.on.busy(true);
    clearTimeout(this.#timer);
    const { route, start } = this.#flight ?? {};
    const isWorthWaiting = route === "answer" || (route === "causes" && this.#causes.took < CHEAP);
    const left = isWorthWaiting ? start + PATIENCE - performance.now() : 0;
    if (left > 0) this.#timer = setTimeout(() => this.#answer(), left);
    else this.#answer();
  }

  /** Whatever is under way is about another model. */
  forget() {
    clearTimeout(this.#timer);
    this.#waiting = this.#flight = this.#explained = null;
    this.#causes = { took: Infinity, at: 0 };
  }

  async #answer() {
    clearTimeout(this.#timer);
    const question = this.#waiting;
    this.#waiting = null;
    const { reply, error, stale } = await this.#send("answer", question);
    if (stale) return;
    const isExplained = this.#explained === actualWorld(question);
    if (reply) this.on.answer(reply, !this.#waiting, isExplained);
    else if (!this.#waiting) this.on.error(error);
    const isDue = !this.#waiting || (this.#causes.took < CHEAP && performance.now() - this.#causes.at > PATIENCE);
    if (reply?.explains && !isExplained && isDue) this.#explain(question);
    else if (this.#waiting) this.#answer();
    else this.on.busy(false);
  }

  async #explain(question) {
    this.#explained = null;
    const start = performance.now();
    const result = await this.#send("causes", question);
    if (result.stale) return;
    this.#causes = { took: performance.now() - start, at: performance.now() };
    this.on.causes(result);
    if (this.#waiting) this.#answer();
    else if (result.reply) this.#timer = setTimeout(() => this.#word(question), SETTLED);
    else this.on.busy(false);
  }

  async #word(question) {
    const result = await this.#send("words", question);
    if (result.stale) return;
    this.#explained = actualWorld(question);
    this.on.words(result);
    this.on.busy(false);
  }

  async #send(route, question) {
    const flight = (this.#flight = { route, start: performance.now() });
    const result = await post(route, { ...question, page }).then((reply) => ({ reply }), (error) => ({ error }));
    if (flight !== this.#flight) return { stale: true };
    this.#flight = null;
    return result;
  }
}

/** What caused the outcome does not depend on what is only imagined. */
const actualWorld = (question) => JSON.stringify({ ...question, remove: null, do: null, imagine: null });
