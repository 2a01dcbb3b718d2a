/// <reference path="../shared/period-picker.js" />

/** The overview for all time, or for the period that its address names: `#from=2026-03-02&to=2026-03-08`. */
(() => {
  const { all } = Cca;
  const [page, picker] = [all(".across")[0], all(".period")[0]];
  const holder = /** @type {HTMLElement} */ (document.getElementById("overview-data"));

  function chosen() {
    const values = new URLSearchParams(location.hash.slice(1));
    return CcaPeriod.read(values.get("from"), values.get("to"));
  }

  /** The charts always cover all time. They veil the columns that lie outside the period. @param {Period} period */
  function veil({ from, to }) {
    for (const chart of all(".chart > svg[role=img]")) {
      const columns = all("[data-day]", chart);
      columns.forEach((column, place) => {
        const [first = "", next] = [column.dataset.day, columns[place + 1]?.dataset.day];
        const endsBefore = next ? next <= from : (picker.dataset.lastDay ?? "") < from;
        column.classList.toggle("outside", endsBefore || (to !== "" && first > to));
      });
    }
  }

  async function draw() {
    const period = chosen();
    const isAll = CcaPeriod.kindOf(period) === "all";
    show(period);
    try {
      const data = await CcaLoader.load(holder.dataset.address ?? "");
      if (JSON.stringify(period) !== JSON.stringify(chosen())) return; // the reader has moved on
      if (!isAll) CcaOverviewPanels.draw(data, period);
    } catch (error) {
      if (isAll) return Cca.warn("The data for periods could not be loaded", error); // the page already shows all time
      return Cca.say(`Periods are off. ${Cca.reason(error)}.`);
    }
    page.toggleAttribute("data-period", !isAll);
    page.dataset.ready = "";
    veil(period);
  }

  const show = CcaPeriodPicker.attach(picker, (period) => {
    CcaAddress.setParams({}, String(new URLSearchParams(Object.entries(period).filter(([, day]) => day))));
    draw();
  });
  document.documentElement.dataset.updates = "";
  document.addEventListener("cca:update", draw);
  addEventListener("hashchange", draw);
  draw();
})();
