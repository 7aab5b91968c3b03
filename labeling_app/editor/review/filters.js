/** Which tiles the queue lists. The choice is kept in the address, so it survives a refresh and can be linked to. */
import { h } from "../ui/dom.js";
import { KINDS, SHELVES } from "./words.js";

export class Filters {
  /** @type {Record<string, HTMLSelectElement>} */
  #selects = {};

  /**
   * @param {Record<"events" | "flights" | "people", {id: number, name: string}[]> & {rounds: number}} choices
   * @param {Record<string, string>} query @param {() => void} onChange
   */
  constructor({ events, flights, people, rounds }, query, onChange) {
    const byId = (things) => things.map(({ id, name }) => [String(id), name]);
    const pair = people.filter(({ id }) => query.people?.split(",").includes(String(id)));
    const pairs = pair.length === 2 ? [[query.people, pair.map(({ name }) => name).join(" and ")]] : [];
    const lists = {
      shelf: ["Tiles", Object.entries(SHELVES)],
      kind: ["Kind", [["", "Any kind"], ...Object.entries(KINDS)]],
      people: ["Annotator", [["", "Anyone"], ...pairs, ...byId(people)]],
      event: ["Event", [["", "Any event"], ...byId(events)]],
      ...(flights.length ? { flight: ["Flight", [["", "Any flight"], ...byId(flights)]] } : {}),
      round: [
        "Round",
        [["", "Any round"], ...Array.from({ length: rounds }, (_, i) => [`${i + 1}`, `Round ${i + 1}`])],
      ],
    };
    for (const [name, [label, options]] of Object.entries(lists)) {
      const listed = options.map(([value, text]) =>
        h("option", { value, selected: value === query[name] }, text),
      );
      this.#selects[name] = h(
        "select",
        { "aria-label": label, onchange: () => this.#changed(onChange) },
        ...listed,
      );
    }
    // The editor takes the focus back after a click, which would close an open list.
    this.element = h(
      "div.filters",
      { onpointerup: (event) => event.stopPropagation() },
      ...Object.values(this.#selects),
    );
  }

  get request() {
    const { shelf, kind, people, event, flight, round } = this.#values;
    const ids = people ? people.split(",").map(Number) : [];
    return {
      shelf,
      kind: kind || null,
      people: ids,
      event: Number(event) || null,
      flight: Number(flight) || null,
      round: Number(round) || null,
    };
  }

  get isDefault() {
    const { shelf, ...others } = this.#values;
    return shelf === "waiting" && !Object.values(others).some(Boolean);
  }

  get #values() {
    return Object.fromEntries(Object.entries(this.#selects).map(([name, { value }]) => [name, value]));
  }

  /** @param {() => void} onChange */
  #changed(onChange) {
    const query = new URLSearchParams(Object.entries(this.#values).filter(([, value]) => value));
    history.replaceState(history.state, "", `${location.pathname}?${query}`);
    onChange();
  }
}
