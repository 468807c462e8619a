/* Tiebreak's browser script: logs clicks on search results, and how long each result was looked at. MIT licence.
 *
 *   <script src="TIEBREAK/static/ingest/tiebreak.js" data-key="BROWSER_KEY" defer></script>
 *   <ol data-tiebreak-search="SEARCH_ID" data-tiebreak-user="USER_ID">
 *     <li data-tiebreak-doc="DOC_ID" data-tiebreak-position="1"><a href="...">...</a></li>
 *
 * Any reported dwell replaces the one that Tiebreak would infer, and a short one marks the click as unsatisfied.
 * So a short dwell is reported only when the user has stopped looking, and never while they may be reading on.
 */
(() => {
  "use strict";

  const safely = (action) => (event) => {
    try {
      action(event);
    } catch (error) {
      console.warn("Tiebreak:", error);
    }
  };

  safely(() => {
    const script = document.currentScript;
    const once = Symbol.for("tiebreak");
    if (window[once]) return;
    window[once] = true;
    const { key, endpoint: relay } = script.dataset;
    if (!key && !relay) throw new Error("the script tag needs data-key.");

    // The server stamps the events, since a browser's clock may be hours out and searches are on the servers' clock.
    const endpoint = new URL(relay || new URL("../../api/v1/events", script.src), location.href);
    endpoint.search = new URLSearchParams({ ...(key && { key }), stamp: "true" });

    const SATISFIED_SECONDS = Number(script.dataset.satisfiedSeconds) || 30;
    const HEARTBEAT_SECONDS = 30;
    const LONGEST_SECONDS = Math.max(1800, SATISFIED_SECONDS);
    const LOADING_SECONDS = 30;

    const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
    const age = (time) => Math.max(0, Date.now() - time) / 1000;
    const address = (url) => url.split("#")[0];
    const here = () => address(location.href);

    function send(type, fields) {
      const body = JSON.stringify([{ type, event_id: newId(), ...fields }]);
      if (navigator.sendBeacon?.(endpoint, body)) return;
      fetch(endpoint, { method: "POST", body, keepalive: true }).catch(() => {});
    }

    // An offer is a click that waits for its landing page, which may open in any tab.
    const offers = () => JSON.parse(localStorage.getItem("tiebreak.offers") || "[]");
    function keepOffers(kept) {
      const fresh = kept.filter((offer) => age(offer.at) < LONGEST_SECONDS);
      localStorage.setItem("tiebreak.offers", JSON.stringify(fresh.slice(-50)));
    }
    function takeOffer(wanted) {
      const all = offers();
      const taken = all.findLast(wanted);
      if (all.length) keepOffers(all.filter((offer) => offer !== taken));
      return taken;
    }

    // A visit is this tab's dwell on one result. It outlives a page, so every change is saved.
    let visit = null;
    let countedTo = null; // null while the clock is stopped
    let departure = null; // the last thing that the user or the page did which may lead to another page
    const save = () => sessionStorage.setItem("tiebreak.visit", JSON.stringify(visit));

    function count() {
      if (countedTo === null) return;
      const now = performance.now();
      // The clock ticks every second, so a long gap is a computer that slept.
      visit.seconds += Math.min(now - countedTo, 5000) / 1000;
      countedTo = now;
    }

    function report() {
      const seconds = Math.min(Math.round(visit.seconds * 10) / 10, LONGEST_SECONDS);
      if (seconds <= (visit.reported ?? -1)) return;
      visit.reported = seconds;
      send("dwell", { ...visit.result, dwell_seconds: seconds });
    }

    function endVisit() {
      if (!visit || visit.ended) return;
      count();
      countedTo = null;
      visit.ended = true;
      report();
      save();
    }

    const showsResults = () =>
      here() !== visit.url && (here() === visit.from || document.querySelector("[data-tiebreak-search]"));

    function leadsHere(offer) {
      const redirected = performance.getEntriesByType("navigation")[0]?.redirectCount > 0;
      const sentOn = redirected && document.referrer === offer.from && offer.url.startsWith(`${location.origin}/`);
      return age(offer.at) < LOADING_SECONDS && here() !== offer.from && (offer.url === here() || sentOn);
    }

    function land() {
      const offer = takeOffer(leadsHere);
      if (!offer) return;
      if (offer.unlogged) send("click", { ...offer.result, position: offer.position });
      visit = { result: offer.result, from: offer.from, url: here(), seconds: 0 };
      save();
    }

    // Time on pages without this script can only be measured on the way back.
    function addTimeAway() {
      const measuredElsewhere = visit.offer && !takeOffer((offer) => offer.id === visit.offer);
      const seconds = visit.seconds + age(visit.leftAt);
      visit = measuredElsewhere ? null : { ...visit, seconds, leftAt: null, offer: null };
    }

    function shown() {
      if (countedTo !== null) return;
      visit = JSON.parse(sessionStorage.getItem("tiebreak.visit"));
      land();
      if (document.hidden || !visit) return;
      if (visit.leftAt) addTimeAway();
      if (visit?.url === here()) visit.ended = false; // Forward, after Back.
      if (visit && showsResults()) endVisit();
      if (visit && !visit.ended) countedTo = performance.now();
      save();
    }

    function hidden({ type }) {
      const leaving = departure && !departure.event.defaultPrevented && age(departure.at) < LOADING_SECONDS;
      const offer = leaving && departure.offer;
      const wasCounting = countedTo !== null;
      count();
      countedTo = departure = null;
      if (offer) {
        visit = { result: offer.result, from: offer.from, url: offer.url, seconds: 0, leftAt: offer.at, offer: offer.id };
      } else if (wasCounting) {
        if (leaving) visit.leftAt = Date.now();
        if (!leaving || visit.seconds >= SATISFIED_SECONDS) report();
      } else if (type === "pagehide" && visit && !visit.ended && !visit.leftAt) {
        report(); // A tab that was opened in the background, and closed unseen.
      } else return;
      save();
    }

    function tick() {
      if (countedTo === null) return;
      if (showsResults()) return endVisit();
      count();
      const due = visit.reported >= SATISFIED_SECONDS ? visit.reported + HEARTBEAT_SECONDS : SATISFIED_SECONDS;
      if (visit.seconds >= due) report();
    }

    function resultOf(link) {
      const value = (name) => link.closest(`[data-tiebreak-${name}]`)?.getAttribute(`data-tiebreak-${name}`);
      const result = { user_id: value("user"), search_id: value("search"), doc_id: value("doc") };
      // One that lacks a part is still sent, so that the reason shows among the rejections.
      return result.doc_id === undefined ? null : { result, position: value("position") };
    }

    function clicked(event) {
      const link = event.target.closest?.("a[href], button[data-tiebreak-doc]");
      if (!link || (event.type === "auxclick" && event.button !== 1)) return;
      const found = resultOf(link);
      // The menu does not say what was chosen, so only a landing page can tell that it was a click.
      const unlogged = event.type === "contextmenu";
      if (found && !unlogged) send("click", { ...found.result, position: found.position });
      const url = address(String(link.href));
      if (!/^https?:/.test(url) || url === here()) return;
      const inFront = event.type === "click" && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
      const offer = found && { ...found, id: newId(), at: Date.now(), from: here(), url, unlogged };
      if (inFront) departure = { event, at: Date.now(), offer };
      if (!offer) return;
      if (inFront) endVisit();
      keepOffers([...offers().filter((older) => !(older.unlogged && older.url === url)), offer]);
    }

    function navigating(event) {
      const followsLink = departure?.offer?.url === address(event.destination.url);
      if (followsLink || event.destination.sameDocument) return;
      departure = ["push", "replace"].includes(event.navigationType) ? { event, at: Date.now() } : null;
    }

    const on = (target, type, action) => target?.addEventListener(type, safely(action), true);
    for (const type of ["click", "auxclick", "contextmenu"]) on(window, type, clicked);
    on(window, "submit", (event) => (departure = { event, at: Date.now() }));
    on(window.navigation, "navigate", navigating);
    on(window, "pagehide", hidden);
    on(window, "pageshow", shown);
    on(document, "visibilitychange", (event) => (document.hidden ? hidden(event) : shown()));
    setInterval(safely(tick), 1000);
    if (document.readyState === "loading") on(document, "DOMContentLoaded", shown);
    else shown();
  })();
})();
