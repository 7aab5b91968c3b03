// What the viewer shows besides pictures: the picked area, pins, the scale bar and the legend.

const PIN_RADIUS = 11;
const MOST_BAR_PIXELS = 160;

function drawArea(context, camera, { west, south, east, north }, tileMeters) {
  const rectangle = camera.rectangle([west, south, east + 1, north + 1].map((at) => at * tileMeters));
  Object.assign(context, { strokeStyle: "#000a", lineWidth: 5 }).strokeRect(...rectangle);
  Object.assign(context, { strokeStyle: "#22d3ee", lineWidth: 3 }).strokeRect(...rectangle);
}

/** Beside their places, so as not to hide what they mark. */
function pinsOf(worstAreas, camera) {
  return worstAreas.map((area, index) => {
    const [x, y] = camera.toScreen(area.east, area.north);
    return { area, number: index + 1, x: x + PIN_RADIUS + 3, y: y - PIN_RADIUS - 3 };
  });
}

function drawPins(context, pins) {
  Object.assign(context, { font: "bold 12px sans-serif", textAlign: "center", textBaseline: "middle" });
  const corners = [PIN_RADIUS, PIN_RADIUS, PIN_RADIUS, 0];
  for (const { number, x, y } of pins.reverse()) {
    context.beginPath();
    context.roundRect(x - PIN_RADIUS, y - PIN_RADIUS, 2 * PIN_RADIUS, 2 * PIN_RADIUS, corners);
    Object.assign(context, { fillStyle: "#1c2430", strokeStyle: "#fff", lineWidth: 2 }).fill();
    context.stroke();
    Object.assign(context, { fillStyle: "#fff" }).fillText(number, x, y + 1);
  }
}

function showScale(bar, camera) {
  const most = MOST_BAR_PIXELS / camera.scale;
  const power = 10 ** Math.floor(Math.log10(most));
  const meters = power * [5, 2, 1].find((factor) => factor * power <= most);
  bar.style.width = `${meters * camera.scale}px`;
  bar.textContent = meters >= 1000 ? `${meters / 1000} km` : `${meters} m`;
}

/** @typedef {{title: string, entries: {name: string, colour: string}[]}} Legend */

function onSide(side, { title, entries }) {
  return { title: `${side}. ${title}`, entries };
}

/** @param {Legend[]} legends */
function showLegends(element, legends) {
  const shown = ({ name, colour }) => {
    const [entry, swatch] = ["span", "i"].map((tag) => document.createElement(tag));
    swatch.style.background = colour;
    entry.append(swatch, name);
    return entry;
  };
  element.replaceChildren(...legends.flatMap(({ title, entries }) => [title, ...entries.map(shown)]));
}
