/**
 * Shows one of the pages that a shared file holds; `?page=` chooses, and the first is the default.
 *
 * The pages link to each other as if they were files side by side, so each address is turned into this file's own as
 * it is used.
 */
(async () => {
  /** @type {{ files: string[], pages: Record<string, number[]> }} */
  const { files, pages } = await CcaLoader.load("pages.js");
  /** @type {string[]} */
  const lines = (await Promise.all(files.map((file) => CcaLoader.load(file)))).flat();
  const [first] = Object.keys(pages);
  const asked = CcaAddress.param("page");
  const current = Object.hasOwn(pages, asked) ? asked : first;
  const folder = new URL(".", location.href).href;

  /** @param {string | URL} address */
  function inThisFile(address) {
    const url = new URL(address, location.href);
    const name = url.href.startsWith(folder) ? url.href.slice(folder.length).split(/[?#]/)[0] : "";
    let page = name;
    if (url.pathname === location.pathname) page = url.searchParams.get("page") ?? current;
    else if (!Object.hasOwn(pages, name)) return url.href;
    url.pathname = location.pathname;
    if (page !== first) url.searchParams.set("page", page);
    return url.href;
  }

  for (const method of /** @type {const} */ (["pushState", "replaceState"])) {
    const original = history[method].bind(history);
    history[method] = (state, unused, address) => original(state, unused, address && inThisFile(address));
  }
  const open = window.open.bind(window);
  window.open = (address, target) => open(address && inThisFile(address), target);

  CcaLoader.hooks.rewrite(pages[current].map((index) => lines[index]).join(""));

  // On the window, so that the page's own listeners have seen the link as it was written.
  for (const type of ["click", "auxclick", "contextmenu"]) {
    addEventListener(type, (event) => {
      const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
      const address = link?.getAttribute("href");
      // Only a page needs turning, and a link whose host was removed is no URL at all.
      const isPage = link?.protocol === location.protocol && !address?.startsWith("#");
      if (link && address && isPage && !event.defaultPrevented) link.href = inThisFile(address);
    });
  }
})();
