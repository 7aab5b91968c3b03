/** One click says what a spot is, and the mask around it and over similar ground follows. */
import { EMPTY, NO_DATA } from "../mask/runs.js";
import { connected, indexAt } from "../mask/shapes.js";
import { strokeCased } from "./marks.js";
import { Tool } from "./tool.js";

const MARK_RADIUS = 4;

export class SmartClick extends Tool {
  press(point, modifiers) {
    super.press(point, modifiers);
    const { painting, grid, settings } = this.bench;
    const { values } = painting;
    const click = { index: indexAt(painting, point), value: this.value };
    if (click.index < 0 || values[click.index] === NO_DATA) return;
    const { taken, from, clicks } = grid.answer(values, painting.clicks, click);
    const spared = this.#spared(click);
    const changes = Uint8Array.from({ length: 256 }, (_, value) => from.includes(value));
    for (const value of new Set(taken.values())) {
      const spans = [...taken].flatMap(([patch, said]) => (said === value ? grid.patches.spans(patch) : []));
      const shape = (visit) => {
        for (const [start, end] of spans)
          for (let i = start; i < end; i++) if (changes[values[i]] && !spared[i]) visit(i);
      };
      painting.paintByClick(shape, value, settings.protect, clicks);
    }
  }

  /** What was painted or erased by hand, but for the one region that the click contradicts. */
  #spared({ index, value }) {
    const { painting } = this.bench;
    const { byHand, values } = painting;
    if (!byHand[index] || values[index] === value) return byHand;
    const spared = byHand.slice();
    const region = connected(
      painting,
      index,
      (other) => byHand[other] && values[other] === values[index],
      false,
    );
    region((other) => (spared[other] = 0));
    return spared;
  }

  draw(context) {
    const { painting, viewport, colourOf } = this.bench;
    for (const { index, value } of painting.clicks) {
      if (painting.values[index] !== value) continue;
      const centre = { x: (index % painting.width) + 0.5, y: Math.floor(index / painting.width) + 0.5 };
      const { x, y } = viewport.toScreen(centre);
      context.beginPath();
      if (value === EMPTY) {
        for (const slope of [MARK_RADIUS, -MARK_RADIUS]) {
          context.moveTo(x - MARK_RADIUS, y - slope);
          context.lineTo(x + MARK_RADIUS, y + slope);
        }
      } else context.arc(x, y, MARK_RADIUS, 0, 2 * Math.PI);
      strokeCased(context, colourOf(value), 2);
    }
  }
}
