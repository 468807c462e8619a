// Draws the figure held as JSON inside each .chart, in the page's colours.
(() => {
  const figures = new WeakMap();
  const charts = new Set();

  function draw(chart) {
    const style = getComputedStyle(chart);
    const colour = (_, value) =>
      typeof value === "string" && value.startsWith("@") ? style.getPropertyValue(`--chart-${value.slice(1)}`).trim() : value;
    const { data, layout } = JSON.parse(figures.get(chart), colour);
    const size = { width: chart.clientWidth, height: chart.clientHeight };
    if (size.width) Plotly.react(chart, data, { ...layout, ...size }, { displayModeBar: false });
  }

  // A folded chart is not drawn until it is opened, which keeps a page of twenty variants quick.
  const sizes = new ResizeObserver((entries) => entries.forEach((entry) => draw(entry.target)));

  function update() {
    for (const chart of charts) {
      if (chart.isConnected) continue;
      sizes.unobserve(chart);
      Plotly.purge(chart);
      charts.delete(chart);
    }
    for (const chart of document.querySelectorAll(".chart")) {
      if (charts.has(chart) || chart.closest("details:not([open])")) continue;
      figures.set(chart, chart.querySelector("script").textContent);
      charts.add(chart);
      sizes.observe(chart);
    }
  }

  document.addEventListener("htmx:afterSettle", update);
  document.addEventListener("toggle", update, true);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => charts.forEach(draw));
  update();
})();
