
const HITS = 20;
const SVG = "http://www.w3.org/2000/svg";
const TENTHS = { minimumFractionDigits: 1, maximumFractionDigits: 1 };
const FORMATS = {
  number: (value) =>
    value.toLocaleString("en", Math.abs(value) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 }),
  share: (value) => `${value.toLocaleString("en", TENTHS)}%`,
  signed: (value) => `${value.toLocaleString("en", { ...TENTHS, signDisplay: "exceptZero" })}%`,
};

function inflated(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function unpackSeries(finder) {
  const packed = JSON.parse(finder.querySelector("script").textContent);
  const names = await inflated(packed.names).json();
  return {
    names,
    folded: names.map((name) => name.toLowerCase()),
    formats: packed.formats,
    figures: new Float32Array(await inflated(packed.figures).arrayBuffer()),
    sketches: new Uint8Array(await inflated(packed.sketches).arrayBuffer()),
  };
}

// `heights` holds two lines of equal length. A 0 is a gap.
function sketch(heights) {
  const points = heights.length / 2;
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 -63 ${points - 1} 62`);
  svg.setAttribute("preserveAspectRatio", "none");
  for (const line of [heights.subarray(0, points), heights.subarray(points)]) {
    const moves = Array.from(line, (y, x) => (!y ? "" : line[x - 1] ? `L${x} ${-y}` : `M${x} ${-y}h0`));
    svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", moves.join(""));
  }
  return svg;
}

function seriesRow({ names, formats, figures, sketches }, place) {
  const row = document.createElement("tr");
  row.append(Object.assign(document.createElement("th"), { scope: "row", className: "name", textContent: names[place] }));
  formats.forEach((format, column) => {
    const value = figures[column * names.length + place];
    row.insertCell().textContent = Number.isNaN(value) ? "n/a" : FORMATS[format](value);
  });
  const size = sketches.length / names.length;
  if (size) row.insertCell().append(sketch(sketches.subarray(place * size, (place + 1) * size)));
  return row;
}

function search(finder, series) {
  const query = finder.querySelector("input").value.trim().toLowerCase();
  const words = query.split(/\s+/);
  const hits = [];
  series.folded.forEach((name, place) => {
    if (name === query) hits.unshift(place);
    else if (query && words.every((word) => name.includes(word))) hits.push(place);
  });
  finder.querySelector("tbody").replaceChildren(...hits.slice(0, HITS).map((place) => seriesRow(series, place)));
  finder.querySelector("table").hidden = !hits.length;
  const more = hits.length > HITS ? `; the ${HITS} with the largest misses are shown` : "";
  finder.querySelector("[role=status]").textContent = query && `${hits.length.toLocaleString("en")} found${more}.`;
}

for (const finder of document.querySelectorAll(".finder")) {
  let series;
  finder.addEventListener("input", async () => search(finder, await (series ??= unpackSeries(finder))));
}
