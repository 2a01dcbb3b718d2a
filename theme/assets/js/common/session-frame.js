/// <reference path="address.js" />
/// <reference path="display.js" />
/// <reference path="shortcuts.js" />
/** What a session's page settles before it is drawn: whether the Inspector and the rail show. Both load on demand. */
(() => {
  const html = document.documentElement;
  const narrow = matchMedia("(max-width: 900px)");
  html.toggleAttribute("data-inspecting", Boolean(CcaAddress.param("inspect")));
  if (html.hasAttribute("data-alone")) return; // a file of its own knows no other sessions
  CcaDisplay.prefer("rail");
  // A page with a search of its own takes this key later.
  if (html.matches(".cca-page") && /\/s\/[^/]+$/.test(location.pathname)) CcaShortcuts.add("/", "Find another session", () => find?.());
  /** @type {(() => void) | undefined} */
  let find;

  /** A session's page is rendered alone, so only the index's data can tell where it came from and who carried out its plan. */
  async function linkRelatives() {
    const origins = Cca.all("[data-origin]");
    const [planner] = Cca.all("[data-planner]");
    if (!origins.length && !planner) return;
    /** @type {IndexRow[] | undefined} */
    const rows = await CcaLoader.load("index-rows.js").catch((error) => Cca.warn("Related sessions could not be linked", error));
    if (!rows) return;
    const link = (/** @type {IndexRow} */ row) => Cca.el("a", { href: CcaLoader.root + row.url }, row.title);
    for (const row of planner ? rows.filter((other) => other.planner === planner.dataset.planner) : []) {
      planner.before(Cca.el("span", { class: "i-fork" }, "Carried out in ", link(row)));
    }
    for (const origin of origins) {
      const row = rows.find(({ key }) => key === origin.dataset.origin);
      if (row) origin.replaceChildren(link(row));
      else origin.append(", which is not in this site");
    }
  }

  document.addEventListener("DOMContentLoaded", () => {
    if (!document.querySelector(".tabs[aria-label=Session]")) return;
    const button = Cca.el("button", { type: "button", class: "button i-rail", "aria-label": "Other sessions", title: "Other sessions" });
    const load = () => CcaLoader.extend("rail").catch((error) => void Cca.say(error.message));

    /** Beside the page, where there is room. */
    async function dock() {
      const open = !narrow.matches && html.dataset.ccaRail === "open";
      button.setAttribute("aria-expanded", String(open));
      if (open && (await load())) CcaRail.dock();
    }

    /** @param {boolean} open */
    async function show(open) {
      if (narrow.matches) return void ((await load()) && CcaRail.overlay());
      CcaDisplay.prefer("rail", open ? "open" : "closed");
      await dock();
    }

    find = () => show(true).then(() => Cca.all(".rail input")[0]?.focus());
    button.addEventListener("click", () => show(html.dataset.ccaRail !== "open"));
    narrow.addEventListener("change", dock);
    document.querySelector(".top")?.prepend(button);
    dock();
    linkRelatives();
  });
})();
