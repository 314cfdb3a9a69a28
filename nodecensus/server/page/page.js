"use strict";

const REFRESH_MS = 5000;
const PATIENCE_MS = 30000;
const byId = (id) => document.getElementById(id);
// What the server last sent for each live element. The element itself changes as it is used.
const received = new Map([...document.querySelectorAll("[data-live]")].map((e) => [e.id, e.innerHTML]));
let heardAt = new Date();
let latestRefresh = 0;
let timer;

async function fetchPage(options = {}) {
  const response = await fetch(location.href, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
  return [response, new DOMParser().parseFromString(await response.text(), "text/html")];
}

function replaceContent(element, fresh) {
  const groups = () => [...element.querySelectorAll("details")];
  const wasOpen = new Map(groups().map((group) => [group.dataset.group, group.open]));
  const focused = groups().find((group) => group.contains(document.activeElement))?.dataset.group;
  received.set(element.id, fresh.innerHTML);
  element.replaceChildren(...fresh.childNodes);
  for (const group of groups()) {
    group.open = wasOpen.get(group.dataset.group) ?? group.open;
    if (group.dataset.group === focused) group.querySelector("summary").focus({ preventScroll: true });
  }
}

function showContact(isLost) {
  const time = heardAt.toLocaleTimeString();
  byId("gone").hidden = !isLost;
  byId("gone").textContent = isLost ? `The server does not answer. This page is from ${time}.` : "";
  if (!("saved" in document.querySelector("main").dataset)) byId("updated").textContent = `Updated ${time}`;
}

async function refresh() {
  clearTimeout(timer);
  const number = ++latestRefresh;
  const [response, page] = await fetchPage().catch(() => []);
  if (number !== latestRefresh) return; // A newer refresh has started.
  // A proxy's error or sign-in page has none of our elements.
  const isOurs = response?.ok && page.getElementById("map");
  if (isOurs) {
    heardAt = new Date();
    for (const element of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(element.id);
      const isInUse = element === document.activeElement;
      if (!isInUse && fresh.innerHTML !== received.get(element.id)) replaceContent(element, fresh);
    }
    // An option that is moved here from another document can lose its selection.
    const select = byId("group");
    if (select !== document.activeElement) select.value = select.querySelector("[selected]")?.value ?? "";
  }
  showContact(!isOurs);
  timer = setTimeout(refreshIfVisible, REFRESH_MS);
}

function refreshIfVisible() {
  if (!document.hidden) refresh();
}

document.addEventListener("visibilitychange", refreshIfVisible);

byId("group").addEventListener("change", (event) => {
  history.replaceState(null, "", `?group=${encodeURIComponent(event.target.value)}`);
  refresh();
});

byId("fit").addEventListener("submit", async (event) => {
  event.preventDefault();
  const verdict = byId("verdict");
  const body = new URLSearchParams(new FormData(event.target));
  verdict.textContent = "Checking …";
  const [, page] = await fetchPage({ method: "POST", body }).catch(() => []);
  const answer = page?.getElementById("verdict");
  verdict.replaceChildren(...(answer?.childNodes ?? ["The server does not answer."]));
  verdict.scrollIntoView({ block: "nearest" });
});

showContact(false);
timer = setTimeout(refreshIfVisible, REFRESH_MS);
