/**
 * Keeps a served page current. Only the server adds this script, before the page's own have changed anything.
 *
 * After each update, `document` gets `cca:update`. A page with scripts of its own redraws what they drew, and says so
 * with `data-updates` on its root. One that does not is reloaded at the same place instead.
 */
var CcaLive = (() => {
  /**
   * What the server answers when something has changed: `News` in cca_site/live/app.py.
   * @typedef {object} LiveNews
   * @property {string} build
   * @property {string} version
   * @property {string} revision
   * @property {string[]} running
   * @property {number} rest
   * @property {string | null} html
   * @property {boolean} gone
   * @property {string | null} fault
   */
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const section = new URL("../", script.src).href;
  const { page = "", build = "" } = script.dataset;
  const content = (/** @type {Document} */ within) => /** @type {Element} */ (within.querySelector("main") ?? within.body);
  const shown = content(document);
  const RETRY = 2000; // milliseconds
  const STATES = {
    live: ["Live", "This page follows the sessions. Click to pause"],
    paused: ["Paused", "Click to follow the sessions again"],
    offline: ["Offline", "The server does not answer"],
    gone: ["Removed", "This page is no longer in the archive"],
    unreadable: ["Unreadable", "This session’s file has a fault. The page follows again once it is mended"],
  };

  /** A page that needs other scripts or styles cannot be updated in place. @param {Document} within */
  const assetsOf = (within) =>
    Cca.all("head > script[defer]", within)
      .map((element) => element.getAttribute("src"))
      .join(" ");

  const assets = assetsOf(document);
  let { version = "", revision = "" } = script.dataset;
  let running = new Set(script.dataset.running?.split(" "));
  let written = CcaMorph.copy(shown);
  /** @type {"live" | "gone" | "unreadable"} What the server last said of this page. */
  let standing = "live";
  let paused = false;
  let asking = new AbortController();
  CcaTurns.start();

  const control = Object.assign(document.createElement("button"), { type: "button", className: "button live" });
  const jump = Object.assign(document.createElement("button"), { type: "button", className: "button i-down latest", hidden: true });
  jump.append("Jump to latest");
  const fault = Cca.el("p", { class: "fault i-error", role: "alert" });

  /** @param {keyof typeof STATES} state */
  function show(state) {
    control.dataset.state = state;
    [control.textContent, control.title] = STATES[state];
  }

  /** @param {number} milliseconds */
  const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

  function markRunning() {
    for (const row of Cca.all("tr[data-key]", shown)) {
      const badge = row.querySelector(".running");
      if (!running.has(row.dataset.key ?? "")) badge?.remove();
      else if (!badge) row.querySelector(".c-title a")?.after(Cca.el("span", { class: "badge running" }, "Running"));
    }
  }

  /** Whether the page has scripts that would not notice a change under them. */
  function mustReload() {
    const scripted = document.querySelector(".cca-page:not([data-updates]) > head > script[defer][src*='assets/js/bundles/']");
    return Boolean(scripted) && !document.getElementById("thread");
  }

  /** Takes all of a removed session's text off the screen. */
  function clear() {
    for (const dialog of Cca.all("dialog")) dialog.remove();
    document.documentElement.removeAttribute("data-inspecting");
    const index = Cca.el("a", { href: `${section}index.html` }, "See the other sessions");
    shown.replaceWith(Cca.el("main", {}, Cca.el("p", { class: "empty" }, `${STATES.gone[1]}. `, index)));
    for (const link of Cca.all(".trail a:not([href$='index.html'])")) link.remove();
    document.title = STATES.gone[0];
    jump.hidden = true;
  }

  /** @param {Document} parsed */
  async function update(parsed) {
    const [fresh, thread] = [content(parsed), parsed.getElementById("thread")];
    const reading = Boolean(thread) && !document.documentElement.hasAttribute("data-inspecting");
    const following = reading && CcaPlace.atEnd() && getSelection()?.isCollapsed;
    const restore = CcaPlace.hold();
    const open = thread ? {} : CcaFolds.openness(shown);
    CcaMorph.apply(written, fresh);
    written = fresh;
    const trail = parsed.querySelector(".trail"); // it names a subagent's session
    if (trail && !trail.isEqualNode(document.querySelector(".trail"))) document.querySelector(".trail")?.replaceWith(trail);
    const grown = thread && CcaTurns.update(thread);
    for (const part of thread ? Cca.all(".head") : [shown]) Cca.localize(part);
    document.title = parsed.title;
    document.dispatchEvent(new Event("cca:update"));
    if (!thread) CcaFolds.reopen(shown, open);
    restore();
    if (following) CcaPlace.toEnd();
    else if (grown && (reading || document.querySelector("#inspector .rows"))) jump.hidden = CcaPlace.atEnd();
  }

  /** @param {AbortSignal} signal */
  async function reload(signal) {
    while (CcaPlace.busy()) await sleep(250);
    if (!signal.aborted) CcaPlace.reload();
  }

  /** @param {LiveNews} news @param {Document | null} parsed The page, if it has changed. */
  async function take(news, parsed) {
    const othersChanged = news.revision !== revision;
    if (news.gone && standing !== "gone") clear();
    if (news.version !== version) {
      standing = news.gone ? "gone" : "live";
      if (news.fault) standing = "unreadable";
      fault.textContent = news.fault;
      if (news.fault) document.querySelector("main")?.before(fault);
      else fault.remove();
    }
    ({ version, revision } = news);
    running = new Set(news.running);
    show(standing);
    if (othersChanged) CcaLoader.forget("index-rows.js"); // a session's page loads it with no version
    if (parsed) await update(parsed);
    else if (othersChanged) document.dispatchEvent(new Event("cca:update"));
  }

  /** Asks the server to answer when the page has changed, again and again. @param {AbortSignal} signal */
  async function follow(signal) {
    while (!signal.aborted) {
      /** @type {LiveNews} */
      let news;
      try {
        const answer = await fetch(`${section}live/changes?${new URLSearchParams({ page, build, version, revision })}`, { signal });
        if (!answer.ok) throw new Error(answer.statusText);
        news = await answer.json();
      } catch {
        if (!signal.aborted) show("offline");
        await sleep(RETRY);
        continue;
      }
      const start = performance.now();
      const parsed = news.html === null ? null : new DOMParser().parseFromString(CcaTurns.shortened(news.html), "text/html");
      if (news.build !== build || (parsed && (standing === "gone" || assetsOf(parsed) !== assets || mustReload()))) return reload(signal);
      // A page that went wrong halfway is put right by loading it again.
      await (updating = take(news, parsed).catch((error) => (console.error(error), CcaPlace.reload())));
      markRunning();
      await sleep(performance.now() - start + news.rest); // a busy session must leave time to read, and to export
    }
  }

  /** @type {Promise<unknown> | undefined} */
  let updating;

  /** A hidden page asks nothing: a browser has only six connections to a server. */
  async function restart() {
    asking.abort();
    const { signal } = (asking = new AbortController());
    show(paused ? "paused" : standing);
    await updating;
    if (!paused && !document.hidden) follow(signal);
  }

  function start() {
    const menu = document.querySelector(".top > .menu");
    if (menu) menu.before(control);
    else (document.querySelector(".top") ?? shown).append(control);
    shown.after(jump);
    const toggle = () => {
      control.click();
      Cca.say(paused ? "Live updates are paused" : "Live updates are on");
    };
    CcaShortcuts.add("l", "Pause or resume live updates", toggle, true);
    control.addEventListener("click", () => {
      paused = !paused;
      restart();
    });
    jump.addEventListener("click", () => CcaPlace.toEnd());
    Cca.on("click", ".tabs a, a[data-view], [data-route]", () => (jump.hidden = true)); // it was about another view
    addEventListener("scroll", () => (jump.hidden ||= CcaPlace.atEnd()), { passive: true });
    document.addEventListener("visibilitychange", restart);
    const rows = shown.querySelector("table.sessions tbody");
    if (rows) new MutationObserver(markRunning).observe(rows, { childList: true });
    markRunning();
    restart();
    try {
      CcaPlace.recall();
    } catch {
      // Storage is blocked.
    }
  }
  // After display.js has made its menu.
  Cca.whenParsed(() => setTimeout(start));

  return { api: `${section}api/` };
})();
