// Injected into the page. Every time ends in the first task after the frame that shows the result.
window.times = { next: [], move: [] };

function afterFrame(callback) {
  const channel = new MessageChannel();
  channel.port1.onmessage = callback;
  channel.port2.postMessage(null);
}

/** From the next input of this type until `shown()` names another tile. */
window.timeNextTile = (type, shown) => {
  const before = shown();
  const pressed = ({ timeStamp }) => {
    const look = () => {
      const now = shown();
      if (now && now !== before) afterFrame(() => times.next.push(performance.now() - timeStamp));
      else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
  };
  pendingInput = { type, pressed };
};

// Registered before the editor's listener, which stops the keys that it takes.
let pendingInput = null;
for (const type of ["keydown", "pointerup"]) {
  addEventListener(
    type,
    (event) => {
      if (pendingInput?.type !== type) return;
      pendingInput.pressed(event);
      pendingInput = null;
    },
    true,
  );
}

// A move costs its handler and its frame. The wait for the display's next refresh is not the editor's.
let moveBegan = 0;
let handlers = 0;
let frameWanted = false;
addEventListener(
  "pointermove",
  ({ buttons }) => {
    moveBegan = performance.now();
    if (!buttons || frameWanted) return;
    frameWanted = true;
    requestAnimationFrame(() => {
      const [handled, frameBegan] = [handlers, performance.now()];
      handlers = 0;
      frameWanted = false;
      afterFrame(() => times.move.push(handled + performance.now() - frameBegan));
    });
  },
  true,
);
addEventListener("pointermove", ({ buttons }) => buttons && (handlers += performance.now() - moveBegan));
