"use strict";

const config = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};

// Dates become text, because Plotly would shift milliseconds into the reader's own time zone.
function unpack(_key, value) {
  if (typeof value?.doubles !== "string") return value;
  const bytes = Uint8Array.from(atob(value.doubles), (letter) => letter.charCodeAt(0));
  const numbers = Array.from(new Float64Array(bytes.buffer));
  return value.dated ? numbers.map((ms) => new Date(ms).toISOString().slice(0, -1)) : numbers;
}

async function draw(figure) {
  watcher.unobserve(figure);
  const menus = [...figure.querySelectorAll("select")];
  const choice = menus.map((menu) => `${menu.selectedIndex};`).join("");
  const source = figure.querySelector(`script[data-choice="${choice}"]`);
  const { caption, data, layout } = JSON.parse(source.textContent, unpack);
  const plot = figure.querySelector(".plot");
  figure.querySelector("figcaption").textContent = caption;
  plot.style.height = `${layout.height}px`;
  // Lines that the reader switched on or off stay so when a menu changes.
  layout.legend.uirevision = "kept";
  await Plotly.react(plot, data, layout, config);
  figure.dataset.drawn = choice;
}

const watcher = new IntersectionObserver(
  (entries) => entries.filter((each) => each.isIntersecting).forEach((each) => draw(each.target)),
  { rootMargin: "300px" },
);

for (const figure of document.querySelectorAll("figure")) {
  watcher.observe(figure);
  figure.addEventListener("change", () => draw(figure));
}

addEventListener("beforeprint", () => {
  document.querySelectorAll("figure:not([data-drawn])").forEach(draw);
});
