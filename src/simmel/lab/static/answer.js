// The answer and its causes, in the side panel.

import { chance, figure, html, listing, percent, svg } from "./dom.js";

const MOST_VALUES = 12;
const ASPECTS = {
  whether: "Without it, would the outcome have been different?",
  how: "Had it been slightly different, would the outcome have come about differently?",
  sufficient: "Without the other causes, would it have been enough?",
};

export function answerView({ answer, others = [], sheet, timelines = {} }, state, step = state.path?.length) {
  if (sheet) return sheetView(sheet);
  const timelineOf = ({ target }) => Object.hasOwn(timelines, target) && timelines[target];
  const timeline = timelineOf(answer);
  const [now, ...rest] = [answer, ...others].map((own) => after(own, timelineOf(own), step, state.path?.length));
  const { values } = now;
  const isYesOrNo = values.length && values.every((own) => ["true", "false"].includes(own.value));
  const truth = isYesOrNo && (values.find((own) => own.value === "true") ?? complement(values[0]));
  return [
    html("h2", {}, { predict: "Prediction", counterfactual: "Counterfactual", infer: "Inference" }[answer.query]),
    html("p", { class: "question" }, question(now, state)),
    truth ? probability(truth, answer) : answer.mean !== null && mean(now),
    truth ? meter(truth, "wide") : bars(values),
    answer.actual !== null && html("p", {}, "In fact it was ", html("b", {}, answer.actual), "."),
    timeline && chart(timeline, values, step),
    ...rest.flatMap((own) => other(own, now.step)),
    html("p", { class: "footer" }, [answer, ...others].find(({ exact }) => !exact)?.footer ?? answer.footer),
  ].filter(Boolean);
}

/** The answer as it stood after some of the steps, if that is known. */
function after(answer, timeline, step, steps) {
  if (!timeline || step === steps) return { ...answer, step: steps };
  const values = answer.values.map(({ value, color }) => ({ value, color, p: timeline[value]?.[step] ?? 0 }));
  const expected = (term) => values.reduce((sum, { value, p }) => sum + p * term(Number(value)), 0);
  const mean = answer.mean === null ? null : expected((value) => value);
  return { ...answer, step, values, mean, sd: Math.sqrt(expected((value) => (value - mean) ** 2)), error: null };
}

function other({ target, step, values, mean, sd }, shownStep) {
  const when = step !== shownStep && `, after ${step} steps`;
  const spread = mean !== null && html("span", {}, html("b", {}, figure(mean, 3)), ` with SD ${figure(sd, 2)}`);
  return [html("p", { class: "other" }, html("span", {}, html("code", {}, target), when), spread), !spread && bars(values)];
}

const complement = ({ p, interval }) => ({ p: 1 - p, interval: interval?.map((end) => 1 - end).reverse() });

function question({ query, target, step }, state) {
  const pairs = (table) => listing(Object.entries(table).map(([name, value]) => `${name}\u00a0=\u00a0${value}`));
  const conditions = [
    state.remove.length && `without ${listing(state.remove)}`,
    Object.keys(state.see).length && `seeing ${pairs(state.see)}`,
    Object.keys(state.do).length && `${query === "counterfactual" ? "had we set" : "setting"} ${pairs(state.do)}`,
    query === "infer" && (step ? `after ${step} step${step === 1 ? "" : "s"}` : "before any step"),
  ].filter(Boolean);
  return [html("code", {}, target), conditions.map((text) => `, ${text}`).join("")];
}

function probability({ p, interval }, { exact }) {
  const range = exact ? "exact" : interval && `95% interval ${interval.map((end) => end.toFixed(3)).join(" to ")}`;
  return headline(exact ? chance(p) : p.toFixed(3), "probability", range);
}

function mean({ mean, sd, error, exact }) {
  const spread = exact ? "exact" : error && `standard error ${figure(error, 2)}`;
  return headline(figure(mean), `mean, with SD ${figure(sd, 2)}`, spread);
}

const headline = (number, what, note) =>
  html("p", { class: "headline" }, html("b", { id: "number" }, number), html("span", {}, what, html("br"), note));

function meter({ p, interval: [low, high] = [p, p], color }, size = "") {
  const whisker = high > low && html("u", { style: { left: percent(low), width: percent(high - low) } });
  const fill = html("i", { style: { width: percent(p), background: color ?? "" } });
  return html("span", { class: `meter ${size}` }, fill, whisker);
}

function bars(values) {
  const likeliest = new Set(values.toSorted((a, b) => b.p - a.p).slice(0, MOST_VALUES));
  const rows = values.filter((own) => likeliest.has(own)).map((own) =>
    html("div", { "data-value": own.value }, html("span", {}, own.value), meter(own), html("b", {}, chance(own.p))));
  const more = values.length > MOST_VALUES && html("p", { class: "footer" }, `and ${values.length - MOST_VALUES} less likely`);
  return values.length && html("div", { class: "bars" }, rows, more);
}

/** Each value's probability after each step. Earlier lines are wider, so that none is hidden by its twin. */
function chart(timeline, values, now) {
  const [width, height] = [300, 100];
  const steps = Object.values(timeline)[0].length - 1;
  const lines = values.slice(0, MOST_VALUES).map(({ value, color }, index) => {
    const points = (timeline[value] ?? []).map((p, step) => [(width * step) / steps, height * (1 - p)]);
    return svg("polyline", { points: points.join(" "), stroke: color, "stroke-width": Math.max(2, 5 - 2.5 * index) });
  });
  const plot = svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" }, steps ? lines : []);
  return steps && html("figure", { class: "chart", role: "img", "aria-label": "The probabilities after each step" },
    html("div", { class: "scale" }, html("span", {}, "1"), html("span", {}, "0")),
    html("div", { class: "plot" }, plot, html("i", { style: { left: percent(now / steps) } })),
    html("figcaption", {}, html("span", {}, "start"), html("span", {}, `step ${steps}`)));
}

function sheetView({ title, header, rows, notes }) {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return [
    html("h2", {}, "Answer"),
    html("p", { class: "question" }, title),
    html("div", { class: "sheet" }, html("table", {}, row("th", header), rows.map((cells) => row("td", cells)))),
    ...notes.map((note) => html("p", { class: "footer" }, note)),
  ];
}

export function causesView({ causes, standard_errors: errors, footer }, colorOf) {
  const names = Object.keys(causes).sort((a, b) => (Object.keys(causes).length > 4 ? causes[b].score - causes[a].score : 0));
  const header = Object.entries(ASPECTS).map(([name, title]) => html("th", { title }, name));
  const rows = names.map((name) => {
    const [{ score }, error] = [causes[name], 2 * errors[name].score];
    const interval = [Math.max(0, score - error) / 100, Math.min(100, score + error) / 100];
    return html("tr", { "data-cause": name },
      html("th", { scope: "row" }, name),
      html("td", { class: "score" }, html("div", {},
        meter({ p: score / 100, interval, color: colorOf(name) }), html("b", {}, score.toFixed(0)))),
      Object.keys(ASPECTS).map((aspect) => html("td", {}, causes[name][aspect].toFixed(2))));
  });
  return [
    html("table", {}, html("tr", {}, html("td"), html("th", { class: "score" }, "score, of 100"), header), rows),
    html("p", { class: "footer" }, footer),
  ];
}
