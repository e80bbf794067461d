// Starts the sections and joins them.

import * as api from "./api.js";
import { offerToDesign, startDesign } from "./design.js";
import { button, byId, element } from "./dom.js";
import { markSeries, offerToGenerate, startGenerate } from "./generate.js";
import { offerToInspect, showMade, startInspect } from "./inspect.js";
import { startPools } from "./pools.js";
import { asker, recoverAll } from "./question.js";
import { onNewToken } from "./token.js";

const complaint = byId("page-problem", HTMLElement);

const kindsQuestion = asker({ answer: offerKinds, showInstead: complain });
const refreshPools = startPools({ onKinds: offerPools, onReply: recoverAll, onTokenWanted: load });
onNewToken(refreshPools);
startInspect();
startDesign();
startGenerate({ onMade: refreshPools, onInspect: showMade });
load();

async function load() {
  await kindsQuestion.ask();
  refreshPools();
}

/** @param {AbortSignal} signal */
async function offerKinds(signal) {
  const kinds = await api.kinds(signal);
  complaint.replaceChildren();
  offerToGenerate(kinds.generate);
  offerToInspect(kinds.inspect);
  offerToDesign(kinds.inspect);
}

/**
 * @param {string[]} pools
 * @param {string[]} series Those of them that have a template.
 */
function offerPools(pools, series) {
  offerToGenerate(pools);
  markSeries(series);
  offerToInspect(pools);
}

/**
 * @param {HTMLElement} notice
 * @param {unknown} [error]
 */
function complain(notice, error) {
  const retry = error !== undefined && button("Try again", load);
  complaint.replaceChildren(element("div", { class: "controls" }, notice, retry));
}
