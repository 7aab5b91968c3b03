/** What the editor needs of the Streamlit page around it. */

const SMALLEST_HEIGHT = 460;
const BOTTOM_MARGIN = 12;
// Streamlit's margins would cost a laptop a third of its height, and it dims its elements while disconnected.
const PAGE_STYLE = `
  [data-testid="stMainBlockContainer"] { max-width: none; padding: 3.75rem 1rem 0; }
  [data-testid="stElementContainer"]:has(.stBidiComponent) { opacity: 1; }`;

/** Gives `root` the rest of the window. @param {HTMLElement} root @param {AbortSignal} signal */
export function fillWindow(root, signal) {
  const style = Object.assign(document.createElement("style"), { textContent: PAGE_STYLE });
  document.head.append(style);
  const fit = () => {
    const scrolled = document.querySelector('[data-testid="stMain"]')?.scrollTop ?? 0;
    const room = innerHeight - (root.getBoundingClientRect().top + scrolled) - BOTTOM_MARGIN;
    root.style.height = `${Math.max(SMALLEST_HEIGHT, Math.floor(room))}px`;
  };
  fit();
  addEventListener("resize", fit, { signal });
  // Elements above the editor come and go as the page reruns.
  const observer = new ResizeObserver(() => requestAnimationFrame(fit));
  observer.observe(document.querySelector('[data-testid="stMainBlockContainer"]') ?? document.body);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    style.remove();
  });
}

/**
 * Streamlit covers the page with a dialog when its socket drops. The editor works on without it.
 * @param {() => void} onDismiss @param {AbortSignal} signal
 */
export function dismissConnectionErrors(onDismiss, signal) {
  const observer = new MutationObserver(() => {
    const dialog = document.querySelector('[data-testid="stDialog"]');
    if (!dialog?.textContent.includes("Connection error")) return;
    dialog.querySelector('button[aria-label="Close"]')?.click();
    onDismiss();
  });
  observer.observe(document.body, { childList: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
}
