// The page as a whole: which model is open, what has been done to it, and who is told.

import { byId, figure, html, set } from "./dom.js";
import { fillGallery } from "./gallery.js";
import { MapBench } from "./maps.js";
import { NetBench } from "./nets.js";
import { Panel } from "./panel.js";
import { PictureBench } from "./pictures.js";
import { Asker, post, uploadOf } from "./requests.js";
import { SceneBench } from "./scenes.js";
import { showBusy, showProgress } from "./status.js";
import { Transport } from "./transport.js";

// A bench has `hint`, `update(state)`, `show(reply, isLatest)` and `draw()`.
// It may have `initial`, `controls`, `legend()`, `span()`, `seek(time)`, `colorOf(name)` and `refuse(message)`.
const BENCHES = { scenes: SceneBench, nets: NetBench, maps: MapBench, pictures: PictureBench };
const UNTOUCHED = { edits: {}, remove: [], see: {}, do: {}, imagine: false, assume: null, path: null, samples: 1000 };

let setting, bench, state, history, lastGesture;
let openings = 0;

const panel = new Panel();

const transport = new Transport((time) => {
  bench.seek(time);
  panel.seek(time);
});

const asker = new Asker({
  busy: showBusy,
  answer(reply, isLatest, isExplained) {
    showProgress();
    if (isLatest) showError(null);
    bench.show(reply, isLatest);
    panel.answer(reply, state, isLatest, isExplained);
    byId("legend").replaceChildren(...(bench.legend?.() ?? []));
  },
  causes: (result) => panel.causes(result, (name) => bench.colorOf?.(name)),
  words: (result) => panel.words(result),
  error(error) {
    showError(error, history.length > 0);
    document.body.classList.add("refused");
    bench.refuse?.(error.message);
  },
});

function showError(error, canUndo = false) {
  byId("error").hidden = !error;
  byId("error").firstChild.textContent = error?.message ?? "";
  byId("take-back").textContent = canUndo ? "Undo" : "Dismiss";
  byId("take-back").onclick = canUndo ? undo : () => (byId("error").hidden = true);
  if (!error) document.body.classList.remove("refused");
}

/** Changes that share a gesture, such as the moves of one drag, are undone together. */
function change(patch, gesture = {}) {
  if (gesture !== lastGesture) history.push(state);
  lastGesture = gesture;
  adopt({ ...state, ...patch });
}

function undo() {
  lastGesture = null;
  if (history.length) adopt(history.pop());
}

function adopt(next) {
  state = next;
  asker.ask(question());
  bench.update(state);
  panel.outdate();
  transport.reset(bench.span?.());
  byId("undo").disabled = byId("reset").disabled = !history.length;
  byId("target").value = state.target ?? "";
  byId("samples").value = state.samples;
  for (const { name, value, slider, output } of setting.dials) {
    output.textContent = figure((slider.value = Object.hasOwn(state.edits, name) ? state.edits[name] : value));
  }
}

function question() {
  const { cells, ...asked } = state;
  return { model: setting.model, ...asked };
}

function dial(own) {
  const input = () => change({ edits: { ...state.edits, [own.name]: own.slider.valueAsNumber } }, own);
  const step = Number(((own.high - own.low) / 200).toPrecision(1));
  own.slider = html("input", { type: "range", min: own.low, max: own.high, step, input, change: () => (lastGesture = null) });
  own.output = html("output", { "aria-live": "off" });
  return html("label", { "data-dial": own.name }, html("span", {}, own.name.replace(/[._]/g, "$&\u200b")), own.slider, own.output);
}

/** If the model cannot be opened, the one on the page stays as it is. */
async function open(route, request) {
  const turn = ++openings;
  showBusy(true);
  try {
    const opened = await post(route, await request);
    if (turn === openings) begin(opened);
  } catch (error) {
    showBusy(false);
    showError(error);
  }
}

function begin(opened) {
  [setting, history, lastGesture] = [opened, [], null];
  asker.forget();
  panel.clear();
  showError(null);
  for (const id of ["stage", "legend"]) byId(id).replaceChildren();
  bench = new BENCHES[setting.bench](set(byId("stage"), { class: setting.bench }), setting, change);
  document.title = `${setting.name} · Simmel lab`;
  byId("name").textContent = setting.name;
  byId("description").textContent = setting.description;
  byId("hint").textContent = bench.hint;
  byId("save").disabled = !setting.saves;
  byId("controls").replaceChildren(...(bench.controls ?? []));
  byId("dials").replaceChildren(...setting.dials.map(dial));
  byId("targets").replaceChildren(...setting.targets.map((value) => html("option", { value })));
  location.replace(`#${setting.model.includes(":") ? "" : setting.model}`);
  adopt({ ...UNTOUCHED, target: setting.target, ...bench.initial });
}

const upload = (file) => file && open("upload", uploadOf(file));

async function save() {
  const { name, text } = await post("save", question());
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function copy({ target: button }) {
  await navigator.clipboard.writeText(byId("python").textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

set(byId("open"), { click: () => byId("file").click() });
set(byId("file"), { change: ({ target }) => { upload(target.files[0]); target.value = ""; } });
set(byId("save"), { click: () => save().catch(showError) });
set(byId("copy"), { click: (event) => copy(event).catch(showError) });
set(byId("undo"), { click: undo });
set(byId("reset"), { click: () => change(history[0]) });
set(byId("target"), { change: ({ target }) => change({ target: target.value.trim() || setting.target }) });
set(byId("samples"), { change: ({ target }) => change({ samples: Number(target.value) }) });
set(document.documentElement, {
  dragover: (event) => event.preventDefault(),
  drop: (event) => { event.preventDefault(); upload(event.dataTransfer.files[0]); },
  keydown: (event) => {
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && event.target.id !== "target") undo();
  },
});
new ResizeObserver(() => bench?.draw()).observe(byId("frame"));

const { examples, first } = await post("start");
const linked = () => examples.find(({ name }) => `#${name}` === location.hash)?.name;
fillGallery(examples, (model) => open("open", { model }));
addEventListener("hashchange", () => linked() && linked() !== setting?.model && open("open", { model: linked() }));
open("open", { model: linked() ?? first });
