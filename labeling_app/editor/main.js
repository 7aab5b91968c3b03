/** The component's entry point. Streamlit calls it again on every change of data or theme. */
/** @import {MountData} from "./types.js" */
import { Shell } from "./screens/shell.js";
import { Workplace } from "./screens/workplace.js";
import { dismissConnectionErrors, fillWindow } from "./streamlit_page.js";
import { h } from "./ui/dom.js";

const STYLE_SHEETS = ["base", "controls", "tile", "screens", "dialogs", "review", "tablet"];

/** @type {WeakMap<Node, {identity: string, ending: AbortController}>} */
const mounted = new WeakMap();

/**
 * @param {{parentElement: ShadowRoot, data: MountData}} component
 * @returns {() => void} For Streamlit to call when it removes the component.
 */
export default function mount(component) {
  const { parentElement, data } = component;
  const identity = JSON.stringify([data.project, data.user.id, data.mode]);
  let instance = mounted.get(parentElement);
  if (instance?.identity !== identity || instance.ending.signal.aborted) {
    instance?.ending.abort();
    instance = { identity, ending: new AbortController() };
    mounted.set(parentElement, instance);
    start(component, instance.ending.signal);
  }
  // Streamlit also calls the clean-up of a run that was overtaken, when the component is still on the page.
  return () => setTimeout(() => parentElement.isConnected || instance.ending.abort());
}

/** @param {{parentElement: ShadowRoot, data: MountData}} component @param {AbortSignal} signal */
async function start({ parentElement, data }, signal) {
  // Annotators never load the desk.
  const review = data.mode === "review" && (await import("./review/desk.js"));
  if (signal.aborted) return;
  const links = STYLE_SHEETS.map((name) =>
    h("link", { rel: "stylesheet", href: new URL(`styles/${name}.css`, import.meta.url) }),
  );
  const root = h("div.debrislab", { tabIndex: -1 });
  parentElement.append(...links, root);
  signal.addEventListener("abort", () => [...links, root].forEach((element) => element.remove()));
  const loaded = await Promise.all(
    links.map((link) => new Promise((settle) => (link.onload = link.onerror = settle))),
  );
  if (signal.aborted) return;
  if (loaded.some(({ type }) => type === "error"))
    return root.append("The editor did not load. Reload the page.");

  fillWindow(root, signal);
  const shell = new Shell(root, data, signal);
  // For the browser's console, and for tests.
  root.shell = shell;
  root.load = (module) => import(`./${module}.js`);
  if (review) new review.Desk(shell, data);
  else new Workplace(shell, data);
  dismissConnectionErrors(() => shell.session.api.check(), signal);
  root.focus({ preventScroll: true });
}
