// Starts the sections and joins them.

import * as api from "./api.js";
import { offerToDesign, startDesign } from "./design.js";
import { byId, element, problem } from "./dom.js";
import { offerToGenerate, startGenerate } from "./generate.js";
import { offerToInspect, showIds, startInspect } from "./inspect.js";
import { startPools } from "./pools.js";

const complaint = byId("page-problem", HTMLElement);

const refreshPools = startPools((pools) => {
  offerToGenerate(pools);
  offerToInspect(pools);
});
startInspect();
startDesign();
startGenerate({ onMade: refreshPools, onInspect: (id, kind) => showIds([id], kind) });
load();

async function load() {
  complaint.replaceChildren();
  try {
    const kinds = await api.kinds();
    offerToGenerate(kinds.generate);
    offerToInspect(kinds.inspect);
    offerToDesign(kinds.inspect);
    refreshPools();
  } catch (error) {
    const retry = element("button", {}, "Try again");
    retry.addEventListener("click", load);
    complaint.replaceChildren(element("div", { class: "controls" }, problem(error), retry));
  }
}
