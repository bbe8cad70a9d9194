// Whatever changes the state that views read calls redraw().

let draw: (() => void) | undefined;
let isDue = false;

export function drawWith(drawer: () => void): void {
  draw = drawer;
}

export function redraw(): void {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw?.();
  });
}
